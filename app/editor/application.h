/* Starts windows, and gives them their keys and their style. */
#pragma once

#include <gio/gio.h>

GApplication *tw_application_new(void);
