/* std::map and std::set, and their forms with equal keys. The nodes are a treap, and also a ring in their order. */
#pragma clang system_header

namespace std {

template <class Item> struct CuportNode {
    CuportNode *left, *right, *previous, *next;
    unsigned priority;
    Item item;
};

template <class Item, bool is_forward> struct CuportPosition {
    typedef Item value_type;
    CuportNode<Item> *node;

    Item &operator*() const { return node->item; }
    Item *operator->() const { return &node->item; }
    bool operator==(CuportPosition other) const { return node == other.node; }
    bool operator!=(CuportPosition other) const { return node != other.node; }
    CuportPosition operator++() { return node = is_forward ? node->next : node->previous, *this; }
    CuportPosition operator--() { return node = is_forward ? node->previous : node->next, *this; }

    CuportPosition operator++(int)
    {
        CuportPosition old = *this;
        ++*this;
        return old;
    }

    CuportPosition operator--(int)
    {
        CuportPosition old = *this;
        --*this;
        return old;
    }
};

template <class Key, class Value> struct CuportEntry {
    typedef pair<Key, Value> Item;
    static const Key &key(const Item &item) { return item.first; }
};

template <class Key> struct CuportEntry<Key, void> {
    typedef Key Item;
    static const Key &key(const Item &item) { return item; }
};

template <class Key, class Value, class Less, bool is_unique> class CuportTree {
    typedef CuportEntry<Key, Value> Entry;
    typedef typename Entry::Item Item;
    typedef CuportNode<Item> Node;

    /* The ring's end, which has no item. Its left child is the root. */
    Node *head;
    size_t items;
    unsigned seed;
    mutable Less less;

    /* The first node whose key is not less than `key`, or with `is_upper` the first whose key is greater. */
    Node *bound(const Key &key, bool is_upper) const
    {
        Node *found = head;
        for (Node *node = head->left; node;)
            if (is_upper ? !less(key, Entry::key(node->item)) : less(Entry::key(node->item), key))
                node = node->right;
            else
                found = node, node = node->left;
        return found;
    }

    /* Returns the root of the tree at `root` with `node` added. */
    Node *added(Node *root, Node *node)
    {
        if (!root)
            return node;
        Node *child;
        if (less(Entry::key(node->item), Entry::key(root->item))) {
            child = root->left = added(root->left, node);
            if (child->priority <= root->priority)
                return root;
            root->left = child->right;
            child->right = root;
        } else {
            child = root->right = added(root->right, node);
            if (child->priority <= root->priority)
                return root;
            root->right = child->left;
            child->left = root;
        }
        return child;
    }

    static Node *joined(Node *first, Node *second)
    {
        if (!first || !second)
            return first ? first : second;
        if (first->priority > second->priority)
            return first->right = joined(first->right, second), first;
        return second->left = joined(first, second->left), second;
    }

    /* Returns whether `node` was below `link`. With equal keys, it may be on either side. */
    bool removed(Node **link, Node *node)
    {
        Node *root = *link;
        if (root == node)
            return *link = joined(node->left, node->right), true;
        return root && ((!less(Entry::key(root->item), Entry::key(node->item)) && removed(&root->left, node)) ||
                        (!less(Entry::key(node->item), Entry::key(root->item)) && removed(&root->right, node)));
    }

    Node *add(const Item &item)
    {
        Node *node = (Node *)calloc(1, sizeof(Node)), *next = bound(Entry::key(item), true);
        new (&node->item) Item(item);
        node->priority = seed = seed * 1664525 + 1013904223;
        node->next = next;
        node->previous = next->previous;
        node->previous->next = next->previous = node;
        head->left = added(head->left, node);
        items++;
        return node;
    }

    void dispose(Node *node)
    {
        node->previous->next = node->next;
        node->next->previous = node->previous;
        cuportDestroy(&node->item, &node->item + 1, CuportTrivial<__has_trivial_destructor(Item)>());
        free(node);
        items--;
    }

  public:
    typedef Key key_type;
    typedef Value mapped_type;
    typedef Item value_type;
    typedef size_t size_type;
    typedef CuportPosition<Item, true> iterator, const_iterator;
    typedef CuportPosition<Item, false> reverse_iterator, const_reverse_iterator;

    CuportTree() : head((Node *)calloc(1, sizeof(Node))), items(0), seed(1), less() { head->previous = head->next = head; }
    CuportTree(const CuportTree &other) : CuportTree() { *this = other; }
    template <class In> CuportTree(In from, In to) : CuportTree() { insert(from, to); }

    ~CuportTree()
    {
        clear();
        free(head);
    }

    CuportTree &operator=(const CuportTree &other)
    {
        if (head != other.head) {
            clear();
            insert(other.begin(), other.end());
        }
        return *this;
    }

    size_t size() const { return items; }
    bool empty() const { return items == 0; }
    iterator begin() const { return {head->next}; }
    iterator end() const { return {head}; }
    reverse_iterator rbegin() const { return {head->previous}; }
    reverse_iterator rend() const { return {head}; }
    iterator lower_bound(const Key &key) const { return {bound(key, false)}; }
    iterator upper_bound(const Key &key) const { return {bound(key, true)}; }
    pair<iterator, iterator> equal_range(const Key &key) const { return make_pair(lower_bound(key), upper_bound(key)); }

    iterator find(const Key &key) const
    {
        Node *node = bound(key, false);
        return {node == head || less(key, Entry::key(node->item)) ? head : node};
    }

    size_t count(const Key &key) const
    {
        size_t equal = 0;
        for (Node *node = bound(key, false), *end = bound(key, true); node != end; node = node->next)
            equal++;
        return equal;
    }

    template <bool unique = is_unique> enable_if_t<unique, pair<iterator, bool> > insert(const Item &item)
    {
        iterator at = find(Entry::key(item));
        bool is_new = at.node == head;
        if (is_new)
            at.node = add(item);
        return make_pair(at, is_new);
    }

    template <bool unique = is_unique> enable_if_t<!unique, iterator> insert(const Item &item) { return {add(item)}; }

    template <class In> void insert(In from, In to)
    {
        for (; from != to; ++from)
            insert(*from);
    }

    template <class V = Value> V &operator[](const Key &key)
    {
        Node *node = find(key).node;
        if (node == head)
            node = add(Item(key, V()));
        return node->item.second;
    }

    template <class V = Value> V &at(const Key &key) const
    {
        Node *node = find(key).node;
        if (node == head)
            throw out_of_range("map::at");
        return node->item.second;
    }

    iterator erase(iterator at)
    {
        Node *next = at.node->next;
        removed(&head->left, at.node);
        dispose(at.node);
        return {next};
    }

    size_t erase(const Key &key)
    {
        size_t before = items;
        erase(lower_bound(key), upper_bound(key));
        return before - items;
    }

    void erase(iterator from, iterator to)
    {
        while (from != to)
            from = erase(from);
    }

    void clear()
    {
        while (items > 0)
            dispose(head->next);
        head->left = 0;
    }
};

template <class Key, class Value, class Less = less<Key> > using map = CuportTree<Key, Value, Less, true>;
template <class Key, class Value, class Less = less<Key> > using multimap = CuportTree<Key, Value, Less, false>;
template <class Key, class Less = less<Key> > using set = CuportTree<Key, void, Less, true>;
template <class Key, class Less = less<Key> > using multiset = CuportTree<Key, void, Less, false>;

}
