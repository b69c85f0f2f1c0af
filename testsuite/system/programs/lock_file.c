/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lock_file [--read] FILE: takes an OFD lock, prints "locked", and sleeps. */

#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	bool to_read = (argc == 3) && !strcmp(argv[1], "--read");
	struct flock lock = { .l_type = to_read ? F_RDLCK : F_WRLCK };
	const char *path = argv[argc - 1];
	int fd;

	if (argc != 2 + to_read)
		errx(2, "usage: lock_file [--read] FILE");
	if (((fd = open(path, to_read ? O_RDONLY : (O_RDWR | O_CREAT), 0600)) <
	     0) ||
	    fcntl(fd, F_OFD_SETLKW, &lock))
		err(1, "cannot lock %s", path);
	puts("locked");
	fflush(stdout);
	return pause();
}
