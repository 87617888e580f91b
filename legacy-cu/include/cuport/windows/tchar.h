/* Microsoft's names for text that is narrow or wide depending on the build. Here it is always
 * narrow. */
#ifndef CUPORT_TCHAR_H
#define CUPORT_TCHAR_H
#pragma GCC system_header

#include "../microsoft.h"

typedef char TCHAR, _TCHAR;

#define _T(text) text
#define _TEXT _T
#define TEXT _T
#define _tmain main
#define _tprintf printf
#define _tfopen fopen
#define _tcslen strlen
#define _tcscmp strcmp
#define _tcscpy strcpy
#define _ttoi atoi
#define _tstoi atoi
#define _tstof atof

#endif
