/* Microsoft's names for the POSIX functions on folders. */
#include <sys/stat.h>
#include <unistd.h>

#define _mkdir(path) mkdir(path, 0777)
#define _chdir chdir
#define _getcwd getcwd
