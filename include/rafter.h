/* Region markers for Rafter. They need no library, and do nothing in a program that runs without
   it.

   C and C++:  rafter_begin("solve"); ... rafter_end("solve");
   C++:        rafter::Region region("solve");        until the end of the scope
   Fortran:    in a preprocessed file, include this header after "implicit none", then
               call rafter_begin("solve") ... call rafter_end("solve")

   A marker is a call of swab() in the C library with a negative size, for which POSIX says that it
   does nothing. Rafter watches for that call. */

#if defined(__STDC_VERSION__) || defined(__cplusplus) || defined(__STDC__)

#ifndef RAFTER_H
#define RAFTER_H

#ifdef __cplusplus
extern "C" {
#endif
void rafter_marker(const char* name, void* unused, long action) __asm__("swab");
#ifdef __cplusplus
}
#endif

/* NOLINTBEGIN(modernize-use-nullptr): this is C too */
static __inline__ void rafter_begin(const char* name) { rafter_marker(name, 0, -7001); }
static __inline__ void rafter_end(const char* name) { rafter_marker(name, 0, -7002); }
/* NOLINTEND(modernize-use-nullptr) */

#ifdef __cplusplus
namespace rafter {

/* The name must last as long as the guard does. */
class Region {
 public:
  explicit Region(const char* name) : name_(name) { rafter_begin(name); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() { rafter_end(name_); }

 private:
  const char* name_;
};

} /* namespace rafter */
#endif

#endif

#else
/* clang-format off */
      interface
        subroutine rafter_marker(name, none, act) bind(c, name="swab")
          use iso_c_binding, only: c_char, c_long
          character(kind=c_char), intent(in) :: name(*)
          integer(c_long), value :: none, act
        end subroutine
      end interface
#define rafter_begin(n) rafter_marker(trim(n)//char(0),0_8,-7001_8)
#define rafter_end(n) rafter_marker(trim(n)//char(0),0_8,-7002_8)
/* clang-format on */
#endif
