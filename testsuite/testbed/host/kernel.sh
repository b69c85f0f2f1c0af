# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Debian's kernels, unmodified, and the initramfs that boots them.

: "${cache:?}" "${scratch:?}" "${checkout:?}"

# The suite, with backports or without, whose current kernel goes by a name.
suite_of_kernel() {
	case $1 in
	6.1) echo bookworm ;;
	6.12) echo trixie ;;
	latest) echo trixie-backports ;;
	*) return 1 ;;
	esac
}

# _depends SUITE PACKAGE PATTERN
_depends() {
	in_root "$1" / apt-cache depends "$2" | sed -En "s/^ *Depends: ($3)$/\1/p"
}

_fetch_kernel() {
	local directory=$1 name=$2 origin suite image parts modules version module
	local number=10

	origin=$(suite_of_kernel "$name")
	suite=${origin%-backports}
	open_root "$suite"
	locked "apt-$suite" quietly apt_get "$suite" / update
	image=$(_depends "$suite" "linux-image-amd64/$origin" 'linux-image-.*')
	mapfile -t parts < <(_depends "$suite" "$image" 'linux-(base|binary|modules)-.*')
	version=${image#linux-image-}

	say "fetching Linux $version"
	mkdir "$directory/deb" "$directory/modules" "$directory/early"
	unpack_packages "$suite" "$directory/deb" "$image" "${parts[@]}"
	cp "$(find "$directory/deb" -type f -name 'vmlinuz*' -print -quit)" \
		"$directory/vmlinuz"
	modules=$directory/modules/$version
	mv "$(find "$directory/deb" -path "*/lib/modules/$version")" "$modules"
	rm -r "$directory/deb"

	# The bulk of the modules drives hardware that no guest has.
	rm -rf "$modules"/kernel/sound \
		"$modules"/kernel/drivers/{media,staging,scsi,usb,iio,comedi} \
		"$modules"/kernel/drivers/net/{wireless,ethernet} \
		"$modules"/kernel/drivers/gpu/drm/{amd,i915,xe,nouveau,radeon}
	mkdir "$directory/lib"
	ln -s ../modules "$directory/lib/modules"
	quietly in_root "$TOOLS_SUITE" / depmod -b "$(inside "$directory")" "$version"

	# What it takes to mount the root, numbered in the order of loading.
	while read -r module; do
		in_root "$TOOLS_SUITE" / xz --decompress --force --stdout "$module" \
			>"$directory/early/$number.ko"
		((number++))
	done < <(in_root "$TOOLS_SUITE" / modprobe --quiet --show-depends --all \
		-d "$(inside "$directory")" -S "$version" \
		virtio_pci 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }')
}

# prepare_kernel NAME: leaves it in $cache/kernels/NAME, and an initramfs for it
# in $scratch/initramfs.
prepare_kernel() {
	local kernel=$cache/kernels/$1 tree=$scratch/early

	need_packages "$TOOLS_SUITE" kmod xz-utils busybox-static
	cached "$kernel" _fetch_kernel "$1"

	cp -r "$kernel/early" "$tree"
	cp "$cache/roots/$TOOLS_SUITE/usr/bin/busybox" "$tree"
	cp "$checkout/testsuite/testbed/guest/early-init" "$tree/init"
	in_root "$TOOLS_SUITE" /scratch/early \
		sh -c 'find . | busybox cpio -o -H newc 2>/dev/null' >"$scratch/initramfs"
}
