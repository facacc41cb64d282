package media

import (
	"image"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzOrientation checks that whatever a photo's header holds, turning the photo keeps its size.
func FuzzOrientation(f *testing.F) {
	f.Add([]byte("\xff\xd8\xff\xe0\x00\x02\xff\xe1\x00\x1eExif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, size := orientationOf(data).correction(image.Pt(3, 2))
		require.Contains(t, []image.Point{{3, 2}, {2, 3}}, size)
	})
}
