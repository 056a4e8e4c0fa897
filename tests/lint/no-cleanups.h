/* Comes before each file that clang-tidy reads. GLib, GIO and GTK define five inline functions for
 * each of their types, and going through those is half of its time. No check looks at a cleanup. */
#pragma once

#include <glib.h>

#undef _GLIB_DEFINE_AUTOPTR_CLEANUP_FUNCS
#undef g_autoptr
#undef g_autolist
#undef g_autoslist
#undef g_autoqueue
#define _GLIB_DEFINE_AUTOPTR_CLEANUP_FUNCS(Type, Parent, cleanup)
#define g_autoptr(Type) __typeof__(Type *)
#define g_autolist(Type) __typeof__(GList *)
#define g_autoslist(Type) __typeof__(GSList *)
#define g_autoqueue(Type) __typeof__(GQueue *)
