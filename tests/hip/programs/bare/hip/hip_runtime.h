// Lets clang alone build a program that names the real header.
#pragma once

#include "../../bare_hip.h"
