// Package examples holds only the tests of the example pipelines in its folders.
package examples
