/* libshrutil, for a program that carries the SDK's own headers. Its own definitions win over these.
 */
#define CUPORT_HELPER __attribute__((weak))

#include <shrUtils.h>

/* In the header, the rest are macros for cutil's functions. */
#define ALIAS(name, target) __asm__(".weak " name "\n.set " name ", " target);
#define SAME(name) ALIAS("shr" #name, "cut" #name)
#define FILES(type) SAME(ReadFile##type) SAME(WriteFile##type)

/* clang-format off */
SAME(Free) SAME(CheckCmdLineFlag) SAME(GetCmdLineArgumenti) SAME(GetCmdLineArgumentf)
SAME(GetCmdLineArgumentstr) SAME(GetCmdLineArgumentListstr)
SAME(Comparef) SAME(Comparei) SAME(Compareub) SAME(Comparefe) SAME(Compareube) SAME(Comparefet)
SAME(Compareuit) SAME(Compareubt) SAME(CompareL2fe) SAME(ComparePPM) SAME(ComparePGM)
SAME(LoadPGMub) SAME(SavePGMub) SAME(SavePPM4ub)
FILES(f) FILES(d) FILES(i) FILES(ui) FILES(b) FILES(ub)
ALIAS("shrGetCmdLineArgumentu", "cutGetCmdLineArgumenti")

#undef shrFindFilePath
CUPORT_HELPER char *shrFindFilePath(const char *name, const char *program) { return cuportFindShared(name, program); }
