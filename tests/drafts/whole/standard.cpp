// Strings, streams, containers, algorithms, exceptions and a variable number of arguments.
#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <map>
#include <numeric>
#include <queue>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

using namespace std;

static string trimmed(const string &text)
{
    size_t first = text.find_first_not_of(" \t");
    return first == string::npos ? "" : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

static void strings(int seed)
{
    string name = "dir/mesh", empty;
    name += '.';
    name = name + "obj" + string(seed % 3, '!');
    name.insert(0, "/").replace(name.find("mesh"), 4, name).erase(1, 2);
    cout << name << ' ' << name.size() << ' ' << name.rfind('.') << ' ' << name.find("none") << ' ' << empty.empty() << '\n';
    transform(name.begin(), name.end(), name.begin(), ::toupper);
    cout << '[' << setw(30) << name << "] [" << trimmed("  a b\t") << "] " << (name < "/S") << ("x" != name) << endl;
    printf("%s %d\n", (to_string(seed) + "th").c_str(), atoi(name.substr(2).c_str()));
}

struct Log {
    ofstream file;
    string name;
    Log(const string &name) : name(name) { file.open(name.c_str()); }
};

static void streams(int seed)
{
    ostringstream out;
    out << "step_" << setfill('0') << setw(4) << seed << ".txt";
    {
        Log log(out.str());
        log.file.setf(ios::fixed | ios::showpoint);
        log.file.precision(2);
        log.file << "# values\n" << 1.5 << ',' << seed << ",x\n" << hex << showbase << 255 << dec << ' ' << showpos << 3 << " last";
    }
    ifstream in(out.str());
    in.seekg(0, ios::end);
    long size = in.tellg();
    in.seekg(0);
    if (in.peek() == '#')
        in.ignore(100, '\n');
    for (string line; getline(in, line);) {
        istringstream fields(line);
        for (string field; getline(fields, field, ',');)
            cout << '<' << field << '>';
    }
    stringstream both;
    string word;
    float real = 0;
    char letter = 0;
    both << "2.5 word" << '!';
    both >> real >> word;
    cout << size << ' ' << real << word << boolalpha << both.eof() << both.get(letter).fail() << noboolalpha << '\n';
    both.str("");
    both.clear();
    both << left << setw(5) << -7 << internal << setw(6) << -8 << scientific << uppercase << 0.5;
    cout << both.str() << endl;
}

struct Edge {
    int weight, number;
    bool operator<(const Edge &other) const { return weight < other.weight; }
};

static bool heavier(const Edge &a, const Edge &b) { return a.weight > b.weight; }

static void containers(int seed)
{
    map<string, vector<int> > groups;
    set<int, greater<int> > seen;
    multimap<int, int> all;
    vector<Edge> edges;
    srand(seed);
    for (int i = 0; i < 300; i++) {
        Edge edge = {rand() % 40, i};
        edges.push_back(edge);
        groups[string(1, 'a' + edge.weight % 5)].push_back(i);
        all.insert(make_pair(edge.weight % 7, i));
        if (!seen.insert(edge.weight).second && i % 3 == 0)
            seen.erase(edge.weight);
    }
    map<string, vector<int> > copied = groups;
    groups.erase(groups.find("b"));
    for (map<string, vector<int> >::iterator at = groups.begin(); at != groups.end(); ++at)
        cout << at->first << '=' << accumulate(at->second.begin(), at->second.end(), 0) << ' ';
    cout << copied.size() << groups.count("b") << ' ' << all.erase(3) << ' ' << all.lower_bound(3)->second << ' ' << all.rbegin()->second << '\n';
    vector<int> kept(seen.begin(), seen.end());
    kept.insert(kept.begin() + 1, -1);
    kept.erase(remove(kept.begin(), kept.end(), 7), kept.end());
    random_shuffle(kept.begin(), kept.end());
    copy(kept.begin(), kept.end(), ostream_iterator<int>(cout, " "));
    cout << *max_element(kept.begin(), kept.end()) << '\n';
    priority_queue<Edge> heaviest;
    queue<int> order;
    for (int i = 0; i < 60; i++)
        heaviest.push(edges[i]);
    for (; !heaviest.empty(); heaviest.pop())
        order.push(heaviest.top().number);
    for (; !order.empty(); order.pop())
        cout << order.front() << ',';
    // Equal edges have to end in the same order.
    sort(edges.begin(), edges.end());
    for (size_t i = 0; i < edges.size(); i += 7)
        cout << edges[i].number << ' ';
    cout << lower_bound(edges.begin(), edges.end(), edges[150]) - edges.begin() << '\n';
    stable_sort(edges.begin(), edges.end(), heavier);
    cout << edges[0].number << ' ' << edges[299].number << endl;
}

struct Noisy {
    int number;
    Noisy(int number) : number(number) {}
    ~Noisy() { printf("~%d ", number); }
};

struct Failure : runtime_error {
    int code;
    Failure(int code) : runtime_error("failure " + to_string(code)), code(code) {}
};

static int risky(int kind, const Noisy &)
{
    Noisy local(kind);
    switch (kind) {
    case 0: throw Failure(7);
    case 1: throw 5;
    case 2: throw "text";
    case 3: return vector<int>(2).at(kind);
    case 4: throw Noisy(44);
    }
    return kind;
}

static int guarded(int kind)
{
    Noisy outer(10);
    try {
        return 1 + risky(kind, Noisy(20));
    } catch (int code) {
        return code;
    } catch (const Failure &failure) {
        printf("again %d ", failure.code);
        throw;
    }
}

static void exceptions()
{
    for (int kind = 0; kind < 6; kind++) {
        try {
            printf("got %d\n", guarded(kind));
            continue;
        } catch (const out_of_range &) {
            printf("range ");
        } catch (exception &error) {
            printf("%s %d %d ", error.what(), dynamic_cast<Failure *>(&error)->code, !dynamic_cast<logic_error *>(&error));
        } catch (const char *text) {
            printf("%s ", text);
        } catch (...) {
            printf("other ");
        }
        puts("caught");
    }
}

static double report(int count, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    vprintf(format, list);
    va_end(list);
    va_start(list, format);
    double sum = 0;
    while (count-- > 0)
        sum += va_arg(list, int);
    sum += va_arg(list, double);
    va_end(list);
    return sum;
}

void use_standard_library(int seed)
{
    strings(seed);
    streams(seed);
    containers(seed);
    exceptions();
    printf(" %g\n", report(2, "%d %3d %.1f %s %ld", seed, -4, 0.5f, "five", 1L << 40));
}
