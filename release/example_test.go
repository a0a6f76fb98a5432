package release_test

import (
	"fmt"
	"log"

	"github.com/purser/purser/release"
)

func Example() {
	original, err := release.ParseVersion("1.2.3")
	if err != nil {
		log.Fatal(err)
	}
	next, err := original.Release.Next()
	if err != nil {
		log.Fatal(err)
	}
	again := original.WithRelease(next)

	fmt.Println(release.BundleName("demo", again))
	fmt.Println(again.Compare(original))
	// Output:
	// demo-v1.2.3-1
	// 1
}

func ExampleParse() {
	_, err := release.Parse("2025.01.24")
	fmt.Println(err)
	// Output: release "2025.01.24" has a leading zero in "01"
}

func ExampleSort() {
	var versions []release.Version
	for _, s := range []string{"1.2.4", "1.2.3+10", "1.2.3", "1.2.3+2", "1.2.3-rc.1"} {
		v, err := release.ParseVersion(s)
		if err != nil {
			log.Fatal(err)
		}
		versions = append(versions, v)
	}
	release.Sort(versions, func(v release.Version) (release.Version, string) { return v, "" })
	fmt.Println(versions)
	// Output: [1.2.3-rc.1 1.2.3 1.2.3+2 1.2.3+10 1.2.4]
}
