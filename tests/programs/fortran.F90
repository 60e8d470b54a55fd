module physics
  implicit none
contains
  subroutine relax(field, n)
    integer, intent(in) :: n
    double precision, intent(inout) :: field(n)
    integer :: i
    !$omp parallel do
    do i = 1, n
      field(i) = 0.5d0 * field(i) + 1
    end do
  end subroutine
end module

program main
  use physics
  implicit none
#include "rafter.h"
  double precision, allocatable :: field(:)
  integer :: step
  allocate(field(100000), source=0d0)
  call rafter_begin("relaxation")
  do step = 1, 500
    call relax(field, size(field))
  end do
  call rafter_end("relaxation")
  print *, field(1)
end program
