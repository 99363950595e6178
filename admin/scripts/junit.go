package scripts

import (
	"encoding/xml"
	"fmt"
	"strings"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns results as JUnit XML, with a test case for each script.
func JUnit(results []Result) ([]byte, error) {
	suite := junitSuite{Name: "parley", Tests: len(results)}
	for _, r := range results {
		c := junitCase{Name: r.Name, Class: r.File, Seconds: fmt.Sprintf("%.3f", r.Took.Seconds()), Output: fmt.Sprintf("%d of %d runs passed", r.Passed, r.Runs)}
		if !r.OK() {
			first, _, _ := strings.Cut(r.Failures[0], "\n")
			c.Failure = &junitFailure{first, strings.Join(r.Failures, "\n\n")}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	body, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, body), err
}
