/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Quantities with their units, and how they are written. */

#ifndef SRES_BASE_UNITS_H
#define SRES_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* 100%, in the hundredths that SRES_UNIT_PERCENT counts. */
#define SRES_PERCENT_WHOLE 10000

typedef enum {
	SRES_UNIT_NONE, /* not given */
	SRES_UNIT_FAIR,
	SRES_UNIT_PERCENT,
	SRES_UNIT_BYTES,
	SRES_UNIT_WAYS,
	SRES_UNIT_BYTES_PER_SECOND,
} sres_unit_t;

typedef struct {
	sres_unit_t unit;
	uint64_t value; /* below 2^50, so that products do not overflow */
} sres_amount_t;

/* A short text that is returned by value, so that nobody has to free it. */
typedef struct {
	char text[40];
} sres_word_t;

extern bool sres_amount_equal(sres_amount_t a, sres_amount_t b);

/* As resctrl.yaml spells it: fair, 12.5%, 12MiB, 4ways, 8GB/s, none. */
extern sres_word_t sres_amount_word(sres_amount_t amount);

/* Rounded, for people: 7.5MiB. */
extern sres_word_t sres_bytes_word(uint64_t bytes);

/* Rounded, for people, in powers of ten: 12.5GB/s. */
extern sres_word_t sres_rate_word(uint64_t bytes_per_second);

/* "1 way", "3 ways". */
extern sres_word_t sres_ways_word(int ways);

#endif
