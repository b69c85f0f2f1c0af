/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An MSR that no processor has, with which the guest makes this one wrong. */

#include "silicon.h"

#define MSR_FAULTS 0x5fa17

static _Atomic uint64_t faults;

extern bool has_fault(fault_t fault)
{
	return (faults >> fault) & 1;
}

extern void faults_write(uint32_t msr, uint64_t value)
{
	if (msr == MSR_FAULTS)
		faults = value;
}
