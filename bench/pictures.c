// Work for real library code: stb writes a picture as PNG and as JPEG, and reads each back.
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stdlib.h>

// Takes a picture and a number of rounds.
int main(int argc, char **argv)
{
	int width, height, channels;
	unsigned char *pixels = argc == 3 ? stbi_load(argv[1], &width, &height, &channels, 3) : NULL;
	if (!pixels)
		return 1;
	for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
		stbi_write_png("picture.png", width, height, 3, pixels, 0);
		stbi_image_free(stbi_load("picture.png", &width, &height, &channels, 3));
		stbi_write_jpg("picture.jpg", width, height, 3, pixels, 90);
		stbi_image_free(stbi_load("picture.jpg", &width, &height, &channels, 3));
	}
	stbi_image_free(pixels);
	return 0;
}
