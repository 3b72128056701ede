// Reduces a C signature to what the calling convention sees, so that it can be
// compared with a Go one.
#include <type_traits>

template <int Size> struct Int;
template <int Size> struct Float;
template <int Size> struct Struct;
template <class To> struct Pointer;
// A Handle is a pointer that Go never follows, or an integer of its size.
using Handle = Int<8>;
using Untyped = Pointer<void>;

template <class T, class = void> struct Complete : std::false_type {};
template <class T> struct Complete<T, std::void_t<decltype(sizeof(T))>> : std::true_type {};

template <class T> constexpr auto shapeOf() {
  using Target = std::remove_cv_t<std::remove_pointer_t<T>>;
  if constexpr (std::is_floating_point_v<T>) return (Float<sizeof(T)> *)nullptr;
  else if constexpr (std::is_class_v<T>) return (Struct<sizeof(T)> *)nullptr;
  else if constexpr (!std::is_pointer_v<T>) return (Int<sizeof(T)> *)nullptr;
  else if constexpr (std::is_void_v<Target>) return (Untyped *)nullptr;
  else if constexpr (!Complete<Target>::value) return (Handle *)nullptr;
  else return (Pointer<std::remove_pointer_t<decltype(shapeOf<Target>())>> *)nullptr;
}

template <class... Types> struct Signature;
template <class Result, class... Params>
Signature<std::remove_pointer_t<decltype(shapeOf<Result>())>, std::remove_pointer_t<decltype(shapeOf<Params>())>...> *
    signatureOf(Result (*)(Params...));

constexpr bool equal(const char *a, const char *b) { return *a == *b && (!*a || equal(a + 1, b + 1)); }
#define QUOTE(name) #name
#define RESOLVED(name) QUOTE(name)
