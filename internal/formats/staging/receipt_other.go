//go:build !linux

package staging

import "errors"

func setReceipt(string, []byte) error { return errors.ErrUnsupported }

func getReceipt(string) ([]byte, error) { return nil, errors.ErrUnsupported }
