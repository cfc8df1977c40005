/* Each hidden copy of libstdc++ would register two destructors that do nothing. Past 32 exit
 * handlers glibc calls free in exit, which hangs a program that exits from inside malloc. */
SECTIONS { /DISCARD/ : { *libstdc++.a:system_error.o(.init_array*) } } INSERT BEFORE .init_array;
