#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <vector>

#include "parts.h"

template <class T> T sum(const T *values, int count)
{
    return count ? values[0] + sum(values + 1, count - 1) : 0;
}
template float sum<float>(const float *, int);

static void row(std::ostream &out, int number, double value)
{
    out << std::setw(4) << number << ' ' << value << std::endl;
}

void streams()
{
    {
        std::ofstream out("table.txt");
        row(out, 1, 1.0 / 3);
        out << std::fixed << std::setprecision(2);
        row(out, -20, 1e6);
    }
    std::ifstream in("table.txt"), absent("absent/file");
    int number;
    float value;
    while (in >> number >> value)
        row(std::cout, number, value);
    std::cout << !absent << in.eof() << std::left << std::setfill('.') << std::setw(5) << "ab" << std::hex << 255 << "\n";
}

struct Shape {
    Shape *next;
    Shape() : next(0) {}
    virtual ~Shape() { printf("gone\n"); }
    virtual double area() const = 0;
};

struct Disc : Shape {
    double radius;
    explicit Disc(double radius) : radius(radius) {}
    double area() const { return 3 * radius * radius; }
};

// `letter` lies in the padding of its base.
struct Tagged {
    int tag;
    explicit Tagged(int tag) : tag(tag) {}
    virtual ~Tagged() {}
};

struct Lettered : Tagged {
    char letter;
    Lettered(int tag, char letter) : Tagged(tag), letter(letter) {}
};

// bindgen writes a struct that does not compile for this.
template <class T, class Policy> struct Checked : Policy {
    T value;
};

static int ticket()
{
    static int next = 10;
    return next++;
}

static struct Greeter {
    Greeter() { printf("before main %d\n", ticket()); }
} greeter;

static void fill(int *values, int count, int step)
{
    for (int i = 0; i < count; i++)
        values[i] = i * step;
}

static int before(const int *middle) { return middle[-1]; }

static int *current;

static void advance() { current++; }

static void renew(int **values)
{
    int *fresh = new int[8];
    for (int i = 0; i < 8; i++)
        fresh[i] = (*values)[i] + 10;
    delete[] *values;
    *values = fresh;
}

// A pointer may be looked up before a loop only if nothing in the loop moves it.
static void lookups()
{
    int *rows[2] = {new int[8], new int[8]}, *middle = rows[0] + 4, *moved = rows[0], **alias = &moved;
    for (int i = -4; i < 4; i++)
        middle[i] = rows[1][i + 4] = i * i + i;
    void (*step)() = advance;
    int sums[5] = {};
    current = rows[1];
    for (int i = 0; i < 3; i++, advance())
        sums[0] += current[i];
    for (int i = 0; i < 3; i++, step())
        sums[1] += current[-i - 1];
    for (int i = 0; i < 4; i++, *alias += 1)
        sums[2] += moved[i];
    for (int i = 0; i < 4; i++, rows[0]++)
        sums[3] += rows[0][i];
    for (int i = 0; i < 4; i++, renew(&rows[1]))
        sums[4] += rows[1][i];
    printf("%d %d %d %d %d\n", sums[0], sums[1], sums[2], sums[3], sums[4]);
    delete[] (rows[0] - 4);
    delete[] rows[1];
}

static int *grown, *replaced;

static void replace(int value)
{
    replaced = (int *)malloc(sizeof(int));
    replaced[0] = value;
}

// So may a global array, unless the loop or what it calls gives it another allocation.
static void growing()
{
    int sum = 0;
    for (int count = 1; count < 4; count++) {
        grown = (int *)malloc(count * sizeof(int));
        for (int i = 0; i < count; i++)
            grown[i] = 10 * count + i;
        sum += grown[count - 1];
        free(grown);
    }
    replace(1);
    for (int i = 0; i < 3; i++) {
        sum += replaced[0];
        free(replaced);
        replace(100 * i);
    }
    free(replaced);
    printf("%d\n", sum);
}

void objects(int count)
{
    Shape *first = 0;
    for (int i = 0; i < 3; i++) {
        Shape *shape = new Disc(ticket() - ticket() * i);
        shape->next = first;
        first = shape;
    }
    while (Shape *shape = first) {
        printf("%g\n", shape->area());
        first = shape->next;
        delete shape;
    }
    const Lettered lettered(count, 'z');
    printf("%d%c\n", lettered.tag, lettered.letter);
    int *owned = new int[count], shifted[8], varying[count], matrix[2][3];
    fill(owned, count, 1);
    fill(owned + 2, count - 2, 3);
    owned[owned[1]] = 9;
    fill(shifted, 8, 5);
    fill(varying, count, 2);
    fill(matrix[0], 6, 4);
    printf("%d %d %d %d %d\n", owned[1], owned[count - 1], before(shifted + 3), varying[count - 1], matrix[1][2]);
    printf("%d %d\n", ticket(), ticket());
    delete[] owned;

    std::vector<std::vector<int> > rows(2, std::vector<int>(3, 7));
    std::vector<int> copy = rows[0];
    for (int i = 0; i < 9; i++)
        rows[1].push_back(rows[1][i] + i);
    copy.erase(copy.begin());
    printf("%d %d %d\n", (int)copy.size(), rows[1].back(), (int)rows[0].size());
    lookups();
    growing();
}
