#include "core/support/text.hpp"

#include "tests/support/catch.hpp"

using tracebay::printable;
using tracebay::valid_utf8;

TEST_CASE("only bytes that are not UTF-8 are replaced") {
  const std::string good = "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80";
  CHECK(valid_utf8(good) == good);
  const std::string replacement = "\xef\xbf\xbd";
  CHECK(valid_utf8("a\xffz") == "a" + replacement + "z");
  CHECK(valid_utf8("\xc0\xaf") == replacement + replacement);                    // Overlong.
  CHECK(valid_utf8("\xed\xa0\x80") == replacement + replacement + replacement);  // A surrogate.
  CHECK(valid_utf8("\xe2\x82") == replacement + replacement);                    // Cut short.
}

TEST_CASE("a name cannot drive the terminal") {
  CHECK(printable("a\x1b[2J\n\xc2\x9b\xc2\xa9") == "a\\x1b[2J\\x0a\\x9b\xc2\xa9");
  CHECK(printable("\xf0\x9f\x98\x80\xe2\x80\x8f\xd7\x90") == "\xf0\x9f\x98\x80\\u200f\xd7\x90");
  CHECK(tracebay::printable_json("[\n\"\x7f\xe2\x80\x8f\"]") == "[\n\"\\u007f\\u200f\"]");
}

TEST_CASE("a whole number may have spaces around it, and nothing else") {
  CHECK(tracebay::whole_number<unsigned>(" 12\r") == 12U);
  CHECK_FALSE(tracebay::whole_number<unsigned>("12x"));
  CHECK_FALSE(tracebay::whole_number<unsigned>("-1"));
  CHECK_FALSE(tracebay::whole_number<unsigned>(" "));
}
