/* The lines with which an SDK sample starts, and gives its verdict. */
#ifndef CUPORT_SHRQATEST_H
#define CUPORT_SHRQATEST_H
#pragma GCC system_header

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QA_FAILED, QA_PASSED, QA_WAIVED };

static inline const char *cuportProgramName(const char *const *argv)
{
    return !argv ? "" : strrchr(*argv, '/') ? strrchr(*argv, '/') + 1 : *argv;
}

static inline int cuportVerdict(const char *const *argv, int verdict)
{
    printf("[%s] test results...\n%s\n", cuportProgramName(argv),
           verdict == QA_PASSED   ? "PASSED"
           : verdict == QA_WAIVED ? "WAIVED"
                                  : "FAILED");
    fflush(stdout);
    return verdict == QA_PASSED || verdict == QA_WAIVED ? EXIT_SUCCESS : EXIT_FAILURE;
}

#define shrQAStart(argc, argv)                                                                     \
    ((void)(argc), printf("[%s] starting...\n", cuportProgramName((const char **)(argv))))
#define shrQAFinish(argc, argv, verdict)                                                           \
    ((void)(argc), (void)cuportVerdict((const char **)(argv), (verdict)))
#define shrQAFinishExit(argc, argv, verdict)                                                       \
    ((void)(argc), exit(cuportVerdict((const char **)(argv), (verdict))))
#define shrQAFinish2(automatic, argc, argv, verdict) shrQAFinish(argc, argv, verdict)
#define shrQAFinishExit2(automatic, argc, argv, verdict) shrQAFinishExit(argc, argv, verdict)

#endif
