// A test that needs more models writes its own file over this one.
export default {};
