// Builds the octree on the host, by inserting one body at a time.
#ifndef OCTREE_H
#define OCTREE_H

#include <math.h>
#include <vector>

#include "tree.h"

// Bodies that are still together at this depth share a slot, chained through `next`.
#define MAX_DEPTH 48

// A slot of `child` holds a cell's index (the root is no one's child), EMPTY, or ~body.
#define EMPTY 0
#define NO_BODY (-1)

template <class T>
class Octree
{
  public:
    std::vector<Cell<T>> cells;
    std::vector<int> child; // eight slots a cell
    std::vector<int> next;  // one a body

    Octree(const std::vector<vec3<T>> &pos, const std::vector<T> &mass)
        : next(pos.size(), NO_BODY), pos(pos), mass(mass)
    {
        Point low = at(0), high = low;
        for (size_t i = 1; i < pos.size(); i++) {
            Point p = at(i);
            low = Point::make(fmin(low.x, p.x), fmin(low.y, p.y), fmin(low.z, p.z));
            high = Point::make(fmax(high.x, p.x), fmax(high.y, p.y), fmax(high.z, p.z));
        }
        Point extent = high - low;
        addCell((low + high) * 0.5, fmax(extent.x, fmax(extent.y, extent.z)));
        for (size_t i = 0; i < pos.size(); i++)
            insert(i);
        summarise();
    }

  private:
    typedef vec3<double> Point;

    const std::vector<vec3<T>> &pos;
    const std::vector<T> &mass;
    std::vector<Cell<double>> exact; // com holds the cube's centre until summarise()

    Point at(int body) const { return pos[body].template as<double>(); }

    int addCell(Point centre, double size)
    {
        Cell<double> cell = {centre, 0, size, 0};
        exact.push_back(cell);
        child.resize(child.size() + 8, EMPTY);
        return exact.size() - 1;
    }

    int slotOf(int cell, int body) const
    {
        Point p = at(body), centre = exact[cell].com;
        return 8 * cell + (p.x > centre.x) + 2 * (p.y > centre.y) + 4 * (p.z > centre.z);
    }

    void insert(int body)
    {
        int cell = 0;
        for (int depth = 1;; depth++) {
            int slot = slotOf(cell, body), held = child[slot];
            if (held == EMPTY || depth == MAX_DEPTH) {
                next[body] = ~held; // ~EMPTY is NO_BODY
                child[slot] = ~body;
                return;
            }
            if (held < 0) {
                double q = exact[cell].size / 4;
                Point step = Point::make(slot & 1 ? q : -q, slot & 2 ? q : -q, slot & 4 ? q : -q);
                int split = addCell(exact[cell].com + step, 2 * q);
                child[slot] = split;
                child[slotOf(split, ~held)] = held;
            }
            cell = child[slot];
        }
    }

    // Children come after their parents, so one backward pass suffices.
    void summarise()
    {
        cells.resize(exact.size());
        for (int c = exact.size() - 1; c >= 0; c--) {
            Cell<double> &cell = exact[c];
            Point centre = cell.com, moment = Point::make(0, 0, 0);
            for (int slot = 8 * c; slot < 8 * c + 8; slot++) {
                if (child[slot] > 0) {
                    cell.mass += exact[child[slot]].mass;
                    moment = moment + (exact[child[slot]].com - centre) * exact[child[slot]].mass;
                }
                for (int body = ~child[slot]; body >= 0; body = next[body]) {
                    cell.mass += mass[body];
                    moment = moment + (at(body) - centre) * mass[body];
                }
            }
            Point offset = moment * (cell.mass > 0 ? 1 / cell.mass : 0);
            cell.com = centre + offset;
            Cell<T> rounded = {cell.com.template as<T>(), (T)cell.mass, (T)cell.size,
                               (T)sqrt(offset.norm2())};
            cells[c] = rounded;
        }
    }
};

#endif
