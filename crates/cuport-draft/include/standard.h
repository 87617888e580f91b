/* Takes the place of parts of C++'s library on the host, in code that is drafted with the program.
 *
 * A container's header is kept out by its guard. Strings and exceptions are part of the streams' headers, so
 * those are read first, and a macro then gives each such name to its stand-in. The reader drops the prefix. */
#pragma clang system_header
#define _GLIBCXX_VECTOR 1
#define _GLIBCXX_MAP 1
#define _GLIBCXX_SET 1
#define _GLIBCXX_QUEUE 1
#define _GLIBCXX_STACK 1

#include <algorithm>
#include <ctype.h>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <memory>
#include <new>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <string>
#include <typeinfo>

#define string cuport_std_string
#define to_string cuport_std_to_string
#define stringstream cuport_std_stringstream
#define istringstream cuport_std_istringstream
#define ostringstream cuport_std_ostringstream
#define ostream_iterator cuport_std_ostream_iterator
#define back_inserter cuport_std_back_inserter
#define exception cuport_std_exception
#define bad_alloc cuport_std_bad_alloc
#define logic_error cuport_std_logic_error
#define invalid_argument cuport_std_invalid_argument
#define domain_error cuport_std_domain_error
#define length_error cuport_std_length_error
#define out_of_range cuport_std_out_of_range
#define runtime_error cuport_std_runtime_error
#define range_error cuport_std_range_error
#define overflow_error cuport_std_overflow_error

#include "standard/string.h"

#include "standard/algorithm.h"
#include "standard/exception.h"
#include "standard/streams.h"
#include "standard/tree.h"
#include "standard/vector.h"

#include "standard/queues.h"
