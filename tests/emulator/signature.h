// Lets the compiler, rather than a parser, say what a kernel's parameters are, and calls it with packed arguments.
#pragma once

namespace emu {

struct Parameter { int pointer, kind, size; };  // `kind` is NumPy's letter, or 0 for void

template <class T> constexpr Parameter describe_value() {
    if constexpr (__is_same(const T, const void)) return {0, 0, 0};
    else if constexpr (__is_class(T) || __is_union(T)) return {0, 'V', sizeof(T)};
    else if constexpr (__is_enum(T)) return describe_value<__underlying_type(T)>();
    else if constexpr (__is_same(const T, const bool)) return {0, 'b', 1};
    else return {0, T(0.5) != T(0) ? 'f' : T(-1) < T(0) ? 'i' : 'u', sizeof(T)};
}

template <class T> constexpr Parameter element = describe_value<T>();
template <class T> constexpr Parameter element<T*> = {0, 'u', sizeof(T*)};
template <class T> constexpr Parameter element<T* const> = element<T*>;
template <class T, size_t n> constexpr Parameter element<T[n]> = {0, 'V', sizeof(T[n])};

template <class T> constexpr Parameter parameter = describe_value<T>();
template <class T> constexpr Parameter parameter<T*> = {1, element<T>.kind, element<T>.size};

template <auto kernel> struct Signature;

template <class... Args, void (*kernel)(Args...)> struct Signature<kernel> {
    static constexpr int count = sizeof...(Args);
    static constexpr Parameter parameters[count + 1] = {parameter<Args>...};

    template <int... index> __attribute__((no_sanitize("thread", "undefined"))) static void call(void** args) {
        if constexpr (sizeof...(index) < count) call<index..., sizeof...(index)>(args);
        else kernel(*static_cast<Args*>(args[index])...);
    }
};

struct Entry { void (*call)(void**); const Parameter* parameters; int count, max_threads; };

template <auto kernel> constexpr Entry entry(int max_threads) {
    using S = Signature<kernel>;
    return {S::template call<>, S::parameters, S::count, max_threads};
}

}  // namespace emu
