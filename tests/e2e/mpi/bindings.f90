! Each of Fortran's three bindings sends one message, with a tag of its own, and joins one reduction.
subroutine with_header(rank)
  include 'mpif.h'
  integer :: rank, word, error
  word = 1
  if (rank == 0) call MPI_Send(word, 1, MPI_INTEGER, 1, 1, MPI_COMM_WORLD, error)
  if (rank == 1) call MPI_Recv(word, 1, MPI_INTEGER, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  call MPI_Allreduce(MPI_IN_PLACE, word, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (word /= 2) error stop
end subroutine

subroutine with_module(rank)
  use mpi
  integer :: rank, word, requests(2), index, error
  word = 1
  requests(1) = MPI_REQUEST_NULL
  if (rank == 0) call MPI_Isend(word, 1, MPI_INTEGER, 1, 2, MPI_COMM_WORLD, requests(2), error)
  if (rank == 1) call MPI_Irecv(word, 1, MPI_INTEGER, 0, 2, MPI_COMM_WORLD, requests(2), error)
  call MPI_Waitany(2, requests, index, MPI_STATUS_IGNORE, error)
  if (index /= 2) error stop
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Allreduce(MPI_IN_PLACE, word, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (word /= 2) error stop
end subroutine

program bindings
  use mpi_f08
  integer :: rank, word
  type(MPI_Request) :: request
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call with_header(rank)
  call with_module(rank)
  word = 1
  if (rank == 0) call MPI_Ssend(word, 1, MPI_INTEGER, 1, 3, MPI_COMM_WORLD)
  if (rank == 1) call MPI_Irecv(word, 1, MPI_INTEGER, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, request)
  if (rank == 1) call MPI_Wait(request, MPI_STATUS_IGNORE)
  call MPI_Allreduce(MPI_IN_PLACE, word, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  if (word /= 2) error stop
  call MPI_Finalize()
end program
