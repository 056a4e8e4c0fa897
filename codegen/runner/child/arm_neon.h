/* Stands in for the compiler's header on a processor that lacks the instructions. */
#pragma once

#include <simde/arm/neon.h>
