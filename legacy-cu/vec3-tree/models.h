// Initial conditions. They use only arithmetic and square roots, which every machine rounds alike.
#ifndef MODELS_H
#define MODELS_H

#include <cuport/sample.h>

#include "vec3.h"

enum Model { PLUMMER, CUBE, COINCIDENT, OUTLIERS };

struct Body {
    double mass;
    vec3<double> pos, vel;
};

static vec3<double> inCube(Random *random)
{
    vec3<double> v;
    v.x = 2 * random->unit() - 1;
    v.y = 2 * random->unit() - 1;
    v.z = 2 * random->unit() - 1;
    return v;
}

static vec3<double> direction(Random *random)
{
    for (;;) {
        vec3<double> v = inCube(random);
        if (v.norm2() <= 1 && v.norm2() > 1e-4)
            return v * (1 / sqrt(v.norm2()));
    }
}

// A Plummer sphere of unit mass, cut at 100 scale radii.
static Body plummerBody(int n, Random *random)
{
    const double scale = 0.589;
    double r, q;
    do { // the greatest of three uniform numbers is distributed as the cube root of one
        double s = random->unit();
        s = fmax(s, random->unit());
        s = fmax(s, random->unit());
        r = s / sqrt(1 - s * s);
    } while (r > 100);
    for (;;) {
        q = random->unit();
        double u = 1 - q * q;
        if (0.1 * random->unit() < q * q * u * u * u * sqrt(u))
            break;
    }
    Body body;
    body.mass = 1.0 / n;
    body.pos = direction(random) * (scale * r);
    body.vel = direction(random) * (q * sqrt(2 / (scale * sqrt(1 + r * r))));
    return body;
}

static Body makeBody(int model, int i, int n, Random *random)
{
    Body body = plummerBody(n, random);
    if (model == CUBE) { // unequal masses, every seventh of them zero
        body.mass *= i % 7 == 6 ? 0 : 2 * random->unit();
        body.pos = inCube(random);
    } else if (model == COINCIDENT && i % 2 == 0) {
        body.pos = vec3<double>::make(0.25, -0.5, 0.125);
        body.vel = vec3<double>::make(0, 0, 0);
    } else if (model == OUTLIERS && i % 100 == 1) {
        body.pos = body.pos * 1e6;
    }
    return body;
}

#endif
