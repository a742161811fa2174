AC_PREREQ([2.69])
AC_INIT([lastcall], [0.3.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])
AC_PROG_CC
AC_SYS_LARGEFILE
AC_PROG_RANLIB
AM_PROG_AR

dnl LC_TRY_FLAGS(VARIABLE, FLAG...): adds each flag that $CC compiles and links with.
AC_DEFUN([LC_TRY_FLAGS], [
for lc_flag in $2; do
    AC_MSG_CHECKING([whether $CC takes $lc_flag])
    lc_saved=$CFLAGS
    CFLAGS="$CFLAGS -Werror $lc_flag"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <string.h>]])],
        [AC_MSG_RESULT([yes]); $1="[$]$1 $lc_flag"], [AC_MSG_RESULT([no])])
    CFLAGS=$lc_saved
done
AC_SUBST([$1])])

AC_CHECK_HEADER([ev.h], [], [AC_MSG_ERROR([libev is missing (Debian: libev-dev)])])
AC_CHECK_HEADER([ini.h], [], [AC_MSG_ERROR([inih is missing (Debian: libinih-dev)])])
AC_CHECK_HEADER([linux/inet_diag.h], [],
    [AC_MSG_ERROR([the kernel's headers are missing (Debian: linux-libc-dev, Alpine: linux-headers)])])
AC_CHECK_LIB([ev], [ev_loop_new], [:], [AC_MSG_ERROR([cannot link libev])])
AC_CHECK_LIB([inih], [ini_parse_stream], [:], [AC_MSG_ERROR([cannot link inih])])
AC_CHECK_LIB([jansson], [json_pack], [lc_drill=yes], [lc_drill="no (Jansson is missing)"])
AC_CHECK_LIB([event_extra], [evhttp_request_set_header_cb], [:],
    [lc_drill="no (libevent 2.1 is missing)"], [-levent_core])
AC_CHECK_LIB([cmocka], [_cmocka_run_group_tests], [lc_unit=yes], [lc_unit="no (cmocka is missing)"])
AM_CONDITIONAL([DRILL], [test "$lc_drill" = yes])
AM_CONDITIONAL([UNIT_TESTS], [test "$lc_unit" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
WARNINGS="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes"
WARNINGS="$WARNINGS -Wformat-security -Wno-missing-field-initializers"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
LC_TRY_FLAGS([WARNINGS], [-Wno-format-truncation])
LC_TRY_FLAGS([HARDENING], [-fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=2])
LC_TRY_FLAGS([SANITIZE], [-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all])
LC_TRY_FLAGS([LINK_HARDENING], [-Wl,-z,relro -Wl,-z,now])

# lastcall-static has a compiler of its own: musl's if that links, since musl makes the file a
# quarter of the size. musl-gcc does not look in the system's folders, so it is told where to.
AC_ARG_VAR([STATIC_CC], [C compiler for lastcall-static (default: musl-gcc if it links, else CC)])
AC_ARG_VAR([STATIC_INCLUDEDIR], [where STATIC_CC finds ev.h and ini.h (default: /usr/include)])
: "${STATIC_INCLUDEDIR:=/usr/include}"
STATIC_INCLUDES="-idirafter $STATIC_INCLUDEDIR"
for lc_header in linux/types.h asm/types.h; do
    lc_path=`echo "#include <$lc_header>" | $CC $CPPFLAGS -E - |
        sed -n "s|^# 1 \"\(.*\)/$lc_header\".*|\1|p" | sed 1q`
    STATIC_INCLUDES="$STATIC_INCLUDES -idirafter ${lc_path:-/usr/include}"
done
# Debian's libev.a and libinih.a call two of glibc's fortified functions, which musl lacks. The one
# is memcpy with a further argument. libev calls the other only just before it aborts.
lc_glue=-Wl,--defsym=__memcpy_chk=memcpy,--defsym=__fprintf_chk=abort
STATIC_LIBS="`$CC $LDFLAGS -print-file-name=libev.a` `$CC $LDFLAGS -print-file-name=libinih.a`"
lc_cc=$CC lc_cflags=$CFLAGS lc_cppflags=$CPPFLAGS lc_libs=$LIBS lc_static=no
CFLAGS="-static $STATIC_INCLUDES" CPPFLAGS=
AS_IF([test -n "$STATIC_CC"], [set x "$STATIC_CC"],
      [test "$cross_compiling" = yes], [set x "$CC"], [set x musl-gcc "$CC"])
shift
for CC; do
    for STATIC_GLUE in "" "$lc_glue"; do
        AC_MSG_CHECKING([whether $CC links libev and inih statically${STATIC_GLUE:+, with glue}])
        LIBS="$STATIC_GLUE $STATIC_LIBS"
        AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <ev.h>
#include <ini.h>
#include <linux/inet_diag.h>
#include <sys/syscall.h> /* 32-bit musl lacks the name below */]],
            [[return !ev_loop_new(0) + ini_parse("", 0, 0) + SYS_timer_settime;]])], [lc_static=yes])
        AC_MSG_RESULT([$lc_static])
        test $lc_static = yes && break 2
    done
done
AS_IF([test $lc_static = yes], [
    STATIC_CC=$CC lc_static="yes, with $CC"
    LC_TRY_FLAGS([STATIC_TUNING], [-Oz -flto=auto -fno-pie -no-pie -fno-asynchronous-unwind-tables \
        -ffunction-sections -fdata-sections -Wl,--gc-sections -Wl,-z,noseparate-code])
    # These keep the small variables together on a few pages, apart from the large tables.
    LC_TRY_FLAGS([STATIC_TUNING], [-Wl,--sort-section=alignment \
        -mcmodel=medium -mlarge-data-threshold=4000])
], [lc_static="no (libev.a, libinih.a or a static C library is missing)"])
CC=$lc_cc CFLAGS=$lc_cflags CPPFLAGS=$lc_cppflags LIBS=$lc_libs
AM_CONDITIONAL([STATIC], [test "${lc_static%%,*}" = yes])
AC_SUBST([STATIC_GLUE])
AC_SUBST([STATIC_INCLUDES])
AC_SUBST([STATIC_LIBS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([lastcall-static: $lc_static])
AC_MSG_NOTICE([lastcall-drill:  $lc_drill])
AC_MSG_NOTICE([unit tests:      $lc_unit])
