// How values are combined.
struct Operation {
    enum : unsigned { SUM, MIN, MAX };
    unsigned kind;
};

// What a tile tells later ones. It is read and written in one 16-byte access.
struct alignas(16) Message {
    unsigned long long status;
    unsigned long long value;
};
