# SPDX-License-Identifier: GPL-2.0-or-later
#
# No package has the headers for task plugins, so define slurm_source as the
# configured source of the installed Slurm. See doc/installing.md.

%{!?slurm_source:%{error:define slurm_source as the configured source of the installed Slurm}}
%global slurm_release %(sed -En 's/^\\s*Version:\\s*//p' '%{slurm_source}/META')
%{!?slurm_sysconfdir:%global slurm_sysconfdir /etc/slurm}
# systemd and logrotate do not follow Slurm's prefix.
%{!?_unitdir:%global _unitdir /usr/lib/systemd/system}
%global logrotate_file /etc/logrotate.d/slurm-resctrl

# slurmd loads plugins that call functions which only slurmstepd has.
%undefine _hardened_build
%undefine _strict_symbol_defs_build

Name:           slurm-resctrl
Version:        0.1.0
Release:        1.slurm%{slurm_release}%{?dist}
Summary:        Cache and memory bandwidth control for Slurm jobs
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.xz

BuildRequires:  gcc make
BuildRequires:  pkgconfig(check) pkgconfig(json-c) pkgconfig(mount)
BuildRequires:  pkgconfig(smartcols) pkgconfig(yaml-0.1)
BuildRequires:  slurm-devel = %{slurm_release}
# Slurm loads only plugins of exactly its release.
Requires:       slurm%{?_isa} = %{slurm_release}

%description
The task/resctrl plugin divides a node's last-level cache and memory bandwidth
among job steps and measures their use, through the kernel's resctrl
filesystem. It comes with the option --resctrl and the command sresctrl.

Installing it changes nothing until slurm.conf names the plugin.

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/%{name} --with-slurm=%{_prefix} \
	--with-slurm-source='%{slurm_source}' \
	--with-slurm-sysconfdir='%{slurm_sysconfdir}' \
	--with-slurm-plugindir=%{_libdir}/slurm
%make_build

%install
%make_install sresunitdir=%{_unitdir}
find %{buildroot} -name '*.la' -delete
install -m 644 README.md CHANGELOG.md doc/*.md %{buildroot}%{_docdir}/%{name}
install -D -m 644 etc/slurm-resctrl.logrotate %{buildroot}%{logrotate_file}

%check
%make_build check

%files
%license COPYING
%doc %{_docdir}/%{name}
%config(noreplace) %{logrotate_file}
%{_bindir}/sresctrl
%{_bindir}/sresctrl-mail
# The plugins, and the directory of ours if Slurm has its own task/resctrl.
%{_libdir}/slurm/*resctrl*
%{_unitdir}/sresctrl-*
%{_datadir}/bash-completion/completions/sresctrl.bash
%{_mandir}/man*/*
