package marks

import (
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	recordPrefix      = "adopt.purser.dev/"
	formatKey         = recordPrefix + "format"
	adopterKey        = recordPrefix + "adopter"
	bundleVersionKey  = recordPrefix + "bundle-version"
	storageVersionKey = recordPrefix + "storage-version"
)

// Format is the version of the records that this code writes and understands.
const Format = "1"

// Record is what an adopter notes in the annotations of each object it writes.
// It is zero for an object that nobody has adopted.
type Record struct {
	Format         string
	Adopter        string
	BundleVersion  string
	StorageVersion string
}

// RecordOf reads the record on live.
func RecordOf(live metav1.Object) Record {
	a := live.GetAnnotations()
	return Record{a[formatKey], a[adopterKey], a[bundleVersionKey], a[storageVersionKey]}
}

// Annotations returns the record as it is stored over the live annotations. An
// empty part is left out, unless that would let an earlier adopter's value remain.
func (r Record) Annotations(live map[string]string) map[string]string {
	a := map[string]string{
		formatKey: r.Format, adopterKey: r.Adopter, bundleVersionKey: r.BundleVersion, storageVersionKey: r.StorageVersion,
	}
	maps.DeleteFunc(a, func(key, value string) bool {
		_, present := live[key]
		return value == "" && !present
	})
	return a
}

// IsRecordPath reports whether a field path, as the apply engine writes it, leads into a record.
func IsRecordPath(path string) bool {
	return strings.HasPrefix(path, `metadata.annotations["`+recordPrefix)
}
