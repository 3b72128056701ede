! One step of heat diffusion on a cube of n**3 points, whose faces stay as they are.
!
! Threads share out slabs of tile_y rows by tile_z planes. A slab that is narrow in y
! keeps the three planes that a point needs in the cache.
subroutine diffuse(next, now, n, rate) bind(c, name="diffuse")
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  ! tunerd passes scalars as C does, so they must be declared "value".
  integer(c_int), value :: n
  real(c_double), value :: rate
  real(c_double), intent(inout) :: next(n, n, n)
  real(c_double), intent(in) :: now(n, n, n)
  integer :: x, y, z, first_y, first_z, slab_rows

  slab_rows = merge(tile_y, n, tile_y > 0)

  !$omp parallel do collapse(2) num_threads(threads) private(x, y, z)
  do first_y = 2, n - 1, slab_rows
    do first_z = 2, n - 1, tile_z
      do z = first_z, min(first_z + tile_z - 1, n - 1)
        do y = first_y, min(first_y + slab_rows - 1, n - 1)
          do x = 2, n - 1
            next(x, y, z) = (1 - 6 * rate) * now(x, y, z) + rate * ( &
                now(x - 1, y, z) + now(x + 1, y, z) + &
                now(x, y - 1, z) + now(x, y + 1, z) + &
                now(x, y, z - 1) + now(x, y, z + 1))
          end do
        end do
      end do
    end do
  end do
end subroutine diffuse
