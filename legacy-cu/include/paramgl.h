/* Sliders for a list of parameters, drawn with GLUT and worked by the mouse or the arrow keys. */
#ifndef CUPORT_PARAMGL_H
#define CUPORT_PARAMGL_H
#pragma GCC system_header

#include <GL/glut.h>

#include "param.h"

/* From beginWinCoords to endWinCoords, coordinates are pixels from the window's top left corner. */
inline void beginWinCoords()
{
    glMatrixMode(GL_PROJECTION);
    glPushMatrix();
    glLoadIdentity();
    glOrtho(0, glutGet(GLUT_WINDOW_WIDTH), glutGet(GLUT_WINDOW_HEIGHT), 0, -1, 1);
    glMatrixMode(GL_MODELVIEW);
    glPushMatrix();
    glLoadIdentity();
}

inline void endWinCoords()
{
    glMatrixMode(GL_PROJECTION);
    glPopMatrix();
    glMatrixMode(GL_MODELVIEW);
    glPopMatrix();
}

inline void glPrint(int x, int y, const char *text, void *font)
{
    for (glRasterPos2i(x, y); *text; text++)
        glutBitmapCharacter(font, *text);
}

inline void glPrintShadowed(int x, int y, const char *text, void *font, const float *colour)
{
    glColor3f(0, 0, 0);
    glPrint(x + 1, y + 1, text, font);
    glColor3fv(colour);
    glPrint(x, y, text, font);
}

class ParamListGL : public ParamList
{
    enum { ROW = 18, BAR_START = 240, BAR_WIDTH = 240 };
    enum { SELECTED, UNSELECTED, INNER, OUTER };

    float colours[4][3];
    int left, top;
    bool is_dragged;

    void setColour(int part, float red, float green, float blue)
    {
        colours[part][0] = red, colours[part][1] = green, colours[part][2] = blue;
    }

  public:
    explicit ParamListGL(const char *name = "")
        : ParamList(name), left(0), top(0), is_dragged(false)
    {
        setColour(SELECTED, 1, 1, 1), setColour(UNSELECTED, 0.7f, 0.7f, 0.7f);
        setColour(INNER, 0.8f, 0.8f, 0.8f), setColour(OUTER, 0.3f, 0.3f, 0.3f);
    }

    void SetSelectedColor(float red, float green, float blue)
    {
        setColour(SELECTED, red, green, blue);
    }
    void SetUnSelectedColor(float red, float green, float blue)
    {
        setColour(UNSELECTED, red, green, blue);
    }
    void SetBarColorInner(float red, float green, float blue)
    {
        setColour(INNER, red, green, blue);
    }
    void SetBarColorOuter(float red, float green, float blue)
    {
        setColour(OUTER, red, green, blue);
    }

    void Render(int x, int y, bool = false)
    {
        left = x, top = y;
        beginWinCoords();
        for (size_t i = 0; i < all.size(); i++, y += ROW) {
            const std::string label = all[i]->GetName() + ": " + all[i]->GetValueString();
            glPrintShadowed(x + 4, y + ROW - 5, label.c_str(), GLUT_BITMAP_HELVETICA_12,
                            colours[i == current ? SELECTED : UNSELECTED]);
            glColor3fv(colours[OUTER]);
            glRectf(x + BAR_START, y + 4, x + BAR_START + BAR_WIDTH, y + ROW - 4);
            glColor3fv(colours[INNER]);
            glRectf(x + BAR_START, y + 4, x + BAR_START + BAR_WIDTH * all[i]->GetPercentage(),
                    y + ROW - 4);
        }
        endWinCoords();
    }

    /* Mouse and Motion return whether the event was for a slider. */
    bool Mouse(int x, int y, int button = GLUT_LEFT_BUTTON, int state = GLUT_DOWN)
    {
        const bool is_inside =
            y >= top && y < top + GetSize() * ROW && x < left + BAR_START + BAR_WIDTH;
        is_dragged = is_inside && button == GLUT_LEFT_BUTTON && state == GLUT_DOWN;
        if (is_dragged)
            current = (y - top) / ROW;
        if (x >= left + BAR_START)
            Motion(x, y);
        return is_inside;
    }

    bool Motion(int x, int)
    {
        if (is_dragged)
            GetCurrent()->SetPercentage((x - left - BAR_START) / (float)BAR_WIDTH);
        return is_dragged;
    }

    void Special(int key, int, int)
    {
        if (all.empty())
            return;
        current =
            (current + all.size() + (key == GLUT_KEY_DOWN) - (key == GLUT_KEY_UP)) % all.size();
        if (key == GLUT_KEY_LEFT)
            GetCurrent()->Decrement();
        else if (key == GLUT_KEY_RIGHT)
            GetCurrent()->Increment();
        else if (key == GLUT_KEY_HOME)
            GetCurrent()->Reset();
        glutPostRedisplay();
    }
};

#endif
