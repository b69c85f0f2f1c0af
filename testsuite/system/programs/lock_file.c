/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lock_file FILE: takes an OFD lock on it, prints "locked", and sleeps. */

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd;

	if (argc != 2)
		errx(2, "usage: lock_file FILE");
	if (((fd = open(argv[1], O_RDWR | O_CREAT, 0600)) < 0) ||
	    fcntl(fd, F_OFD_SETLKW, &lock))
		err(1, "cannot lock %s", argv[1]);
	puts("locked");
	fflush(stdout);
	return pause();
}
