! Twelve rows of a dynamic loop, each with a critical section.
program rows
  implicit none
  integer :: row, total
  total = 0
  !$omp parallel do schedule(dynamic)
  do row = 1, 12
    call sleep(0)
    !$omp critical
    total = total + row
    !$omp end critical
  end do
  print '(i0)', total
end program rows
