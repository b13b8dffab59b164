#include <kjudge_values.h>

#include <nlohmann/json.hpp>

#include "helpers.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "support/typed_json.hpp"

namespace kjudge::testing {
namespace {

TEST(Sha256, MatchesTheStandardsExamples) {
  EXPECT_EQ(sha256(""), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(sha256("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq"),
            "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
}

TEST(Text, ControlsAndBrokenBytesCannotSteerATerminal) {
  EXPECT_EQ(printable("a\033[31m\n\xff中"), "a\\x1b[31m\\x0a\\xff中");
  EXPECT_EQ(printable("\xc2\x9b"), "\\x9b");
}

TEST(Text, WideCharactersTakeTwoColumns) {
  EXPECT_EQ(display_width("a中文µ"), 6);
  EXPECT_EQ(shorten("中文中文中文", 8), "中文...");
  EXPECT_EQ(wrap("one two three", 7), (Words{"one two", "three"}));
}

TEST(Text, CombiningMarksTakeNoColumnAndEmojiTakeTwo) {
  EXPECT_EQ(display_width("e\u0301"), 1);
  EXPECT_EQ(display_width("\u0E01\u0E34"), 1);  // Thai
  EXPECT_EQ(display_width("\u2705\U0001F680"), 4);
}

TEST(Text, OverlongFormsAndSurrogatesAreNotUtf8) {
  EXPECT_TRUE(is_utf8("aµ中\U0001F680"));
  for (const char* bytes : {"\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE4\xB8"})
    EXPECT_FALSE(is_utf8(bytes)) << printable(bytes);
}

nlohmann::json typed(const std::string& text) {
  return parse_typed_json(text, 8, [](const JsonPath&) { return "a.json"; });
}

std::string utf16_bytes(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(TypedJson, Utf16OpensInEitherByteOrder) {
  for (const bool big_endian : {false, true}) {
    const std::string bytes = utf16_bytes(u"\uFEFF[\"中\U0001F680\",]\r\n", big_endian);
    EXPECT_EQ(typed(bytes).at(0), "中\U0001F680");
    EXPECT_EQ(typed(bytes + '\n').at(0), "中\U0001F680");
  }
}

TEST(TypedJson, OtherEncodingsAreNotGuessedButTheRemedyIsNamed) {
  for (const std::string name : {"\xD7\xF7\xD5\xDF", "Jos\xE9"}) {  // GBK and Windows-1252
    EXPECT_EQ(usage_error([&] { typed("{\n\"author\": \"" + name + "\"}"); }),
              "a.json: line 2 is not UTF-8; save the file as UTF-8");
    EXPECT_EQ(typed("// " + name + "\n[1]").at(0), 1);
  }
  EXPECT_TRUE(has(usage_error([] { typed(utf16_bytes(u"[1]", false)); }), "save it as UTF-8"));
}

TEST(Text, WordsSplitAsInAShell) {
  EXPECT_EQ(split_words(R"( -DA=1  -I"a b" 'c\d' e\ f "" $x)"),
            (Words{"-DA=1", "-Ia b", "c\\d", "e f", "", "$x"}));
  EXPECT_TRUE(has(usage_error([] { split_words("-I'open"); }), "left open"));
}

TEST(Dtype, HalfPrecisionBitsHaveTheirValues) {
  EXPECT_EQ(value_of(0x3C00, KJ_FLOAT16), 1);
  EXPECT_EQ(value_of(0xFBFF, KJ_FLOAT16), -65504);
  EXPECT_EQ(value_of(0x0001, KJ_FLOAT16), 0x1p-24);
  EXPECT_EQ(value_of(0xC040, KJ_BFLOAT16), -3);
}

using Files = InFolder;

TEST_F(Files, QuotedWordsSurviveTheShell) {
  const std::string word = "it's $(true) \"a\" `b` \\ 中";
  EXPECT_EQ(shell("printf %s " + shell_quote(word)).out, word);
}

TEST_F(Files, AnAtomicWriteKeepsLinksAndModes) {
  write("real", "old");
  fs::permissions(path("real"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", path("link"));
  write_file_atomically(path("link"), "new");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(read("real"), "new");
  EXPECT_EQ(fs::status(path("real")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(path("")), fs::directory_iterator()), 2);
}

TEST_F(Files, AnEndlessFileIsRefused) {
  EXPECT_TRUE(
      has(usage_error([] { read_file("/dev/zero", 1024); }), "larger than the limit of 1 KiB"));
}

}  // namespace
}  // namespace kjudge::testing
