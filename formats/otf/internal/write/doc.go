// Package write is the encoder of OTF.
package write
