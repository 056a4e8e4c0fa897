/* Only tests/property/test-property.c still includes this. */
#include "core/language/step-text.h"
