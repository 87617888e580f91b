// C++ as compilers of the time took it.
#include <iostream>
#include <new>
using namespace std;

typedef unsigned char byte;

int report(char *what, byte value) throw(bad_alloc)
{
    cout << what << ' ' << int(value) << endl;
}

int main()
{
    register int wide = 7;
    byte narrow[] = {wide};
    report("no return", narrow[0]);
    report("and on", 8);
}
