module grids
  type, bind(c) :: grid
    integer :: sizes(2)
    integer :: cells(3, -1:2)
  end type
  type(grid), bind(c, name="board") :: board
end module
