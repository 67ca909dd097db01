subroutine step(x)
  real :: x
  x = x + 1
end subroutine

program steps
  real :: x = 0
  integer :: i
  do i = 1, 9
    call step(x)
  end do
  print *, x
end program
