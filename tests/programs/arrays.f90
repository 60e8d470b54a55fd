module fields
  implicit none
  real(8), allocatable :: pressure(:), density(:)
  real(8) :: weights(262144)
end module

program arrays
  use fields
  implicit none
  real(8), allocatable :: rhs(:)
  integer :: step
  allocate(pressure(262144), density(524288))
  allocate(rhs(262144))
  pressure = 1
  density = 2
  weights = 3
  rhs = 0
  do step = 1, 50
    rhs = rhs + pressure * weights + density(1:524288:2) * step
  end do
  print *, sum(rhs)
end program
