// Which parts of a command are secrets, and which paths are in the home folder.
#include "base/privacy.h"

#include <gtest/gtest.h>

namespace rafter {
namespace {

using Words = std::vector<std::string>;

Words masked(Words words) {
  words.insert(words.begin(), "app");
  mask_secrets(words);
  return {words.begin() + 1, words.end()};
}

TEST(Secrets, AreMaskedAndNothingAroundThem) {
  for (const auto& [given, shown] : std::vector<std::pair<Words, Words>>{
           {{"--token=abc", "--password", "two words", "-n"},
            {"--token=***", "--password", "***", "-n"}},
           {{"--apiKey=a b", "-Ddb.password=1"}, {"--apiKey=***", "-Ddb.password=***"}},
           {{"PGPASSWORD=a b", "AWS_SECRET_ACCESS_KEY=a/b"},
            {"PGPASSWORD=***", "AWS_SECRET_ACCESS_KEY=***"}},
           {{"password=abc host=db", "Uid=ada;Pwd=abc;"},
            {"password=*** host=db", "Uid=ada;Pwd=***;"}},
           {{"--db=pg://ada:p@ss@host:5/x", "redis://:abc@host"},
            {"--db=pg://ada:***@host:5/x", "redis://:***@host"}},
           {{"https://host/x?n=1&access_token=abc&m=2"},
            {"https://host/x?n=1&access_token=***&m=2"}},
           {{"-H", "Authorization: Bearer abc", "-u", "ada:abc"},
            {"-H", "Authorization: Bearer ***", "-u", "ada:***"}},
           {{R"({"n": 1, "secret": "a b"})"}, {R"({"n": 1, "secret": "***"})"}},
           {{"-c", "TOKEN=abc ./app --password 'a b' -n 3"},
            {"-c", "TOKEN=*** ./app --password '***' -n 3"}},
           {{"hf_" + std::string(34, 'x')}, {"***"}}}) {
    EXPECT_EQ(masked(given), shown);
    EXPECT_EQ(masked(shown), shown);
  }
}

TEST(Secrets, AreNotSeenInOrdinaryOptions) {
  const Words words{"--max-tokens=512",
                    "--tokens",
                    "4096",
                    "--max-token=4096",
                    "--eos-token=</s>",
                    "--token-file=t.txt",
                    "--tokenizer",
                    "gpt2",
                    "--no-password",
                    "input",
                    "--key=2,3",
                    "--pass=2",
                    "PWD=/work",
                    "-u",
                    "1000:1000",
                    "http://host:80/a@b",
                    "ssh://git@host",
                    "--password",
                    "--verbose",
                    "hf_checkpoint_of_the_model",
                    "secret",
                    "token.txt",
                    ""};
  EXPECT_EQ(masked(words), words);
}

TEST(HomeFolder, IsATildeOnlyWhereAPathStartsWithIt) {
  const std::string own = std::getenv("HOME") != nullptr ? std::getenv("HOME") : "";
  setenv("HOME", "/home/ada/", 1);
  EXPECT_EQ(with_tilde("/home/ada/a -I/home/ada/b c=/home/ada /home/adam /mnt/home/ada"),
            "~/a -I~/b c=~ /home/adam /mnt/home/ada");
  setenv("HOME", "/", 1);
  EXPECT_EQ(with_tilde("/home/ada"), "/home/ada");
  setenv("HOME", own.c_str(), 1);
}

}  // namespace
}  // namespace rafter
