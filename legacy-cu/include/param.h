/* Named values with a range, for a user to adjust. */
#ifndef CUPORT_PARAM_H
#define CUPORT_PARAM_H
#pragma GCC system_header

#include <iostream>
#include <sstream>
#include <string>
#include <vector>

class ParamBase
{
    std::string name;

  public:
    explicit ParamBase(const char *name) : name(name) {}
    virtual ~ParamBase() {}

    std::string &GetName() { return name; }
    virtual std::string GetValueString() = 0;
    /* Where the value is in its range, from 0 to 1. */
    virtual float GetPercentage() = 0;
    virtual void SetPercentage(float share) = 0;
    virtual void Increment() = 0;
    virtual void Decrement() = 0;
    virtual void Reset() = 0;
};

template <class T>
class Param : public ParamBase
{
    T first, low, high, step, own, *const variable;

    void limit(double value) { SetValue(value < low ? low : value > high ? high : (T)value); }

  public:
    Param(const char *name, T value = 0, T low = 0, T high = 10000, T step = 1, T *variable = NULL)
        : ParamBase(name), first(value), low(low), high(high), step(step),
          variable(variable ? variable : &own)
    {
        SetValue(value);
    }

    T GetValue() const { return *variable; }
    void SetValue(T value) { *variable = value; }
    float GetPercentage() { return (GetValue() - low) / (float)(high - low); }
    void SetPercentage(float share) { limit(low + (double)share * (high - low)); }
    void Increment() { limit((double)GetValue() + step); }
    void Decrement() { limit((double)GetValue() - step); }
    void Reset() { SetValue(first); }

    std::string GetValueString()
    {
        std::ostringstream text;
        text << GetValue();
        return text.str();
    }
};

class ParamList
{
  protected:
    std::vector<ParamBase *> all;
    size_t current;

  public:
    explicit ParamList(const char * = "") : current(0) {}
    virtual ~ParamList() {}

    void AddParam(ParamBase *added) { all.push_back(added); }
    int GetSize() { return (int)all.size(); }
    ParamBase *GetCurrent() { return all.empty() ? NULL : all[current]; }

    ParamBase *GetParam(const char *name)
    {
        for (size_t i = 0; i < all.size(); i++)
            if (all[i]->GetName() == name)
                return all[i];
        return NULL;
    }

    void ResetAll()
    {
        for (size_t i = 0; i < all.size(); i++)
            all[i]->Reset();
    }
};

#endif
