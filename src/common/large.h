/*
 * For static storage that is large and seldom touched. lastcall-static links it after the rest,
 * so that the small variables share pages: a first touch of a page costs more than a system call.
 */
#pragma once

#ifdef LARGE_STORAGE_LAST
#define LARGE __attribute__((section(".bss.zz_large")))
#else
#define LARGE
#endif
