/* Indexes words with the standard containers, all instrumented: many small, inlined functions. */
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

using Concordance = std::map<std::string, std::vector<int>>;

static std::string word_at(int position)
{
    std::string word;
    for (unsigned code = (position * 2654435761U) % 4999; code > 0; code /= 17)
        word += static_cast<char>('a' + code % 17);
    return word;
}

static std::vector<std::string> by_frequency(const Concordance &concordance)
{
    std::vector<std::string> words;
    for (const auto &entry : concordance)
        words.push_back(entry.first);
    std::stable_sort(words.begin(), words.end(), [&](const auto &left, const auto &right) {
        return concordance.at(left).size() > concordance.at(right).size();
    });
    return words;
}

int main(int argc, char **argv)
{
    long words = argc > 1 ? strtol(argv[1], nullptr, 10) : 1;
    Concordance concordance;
    for (int position = 0; position < words; position++)
        concordance[word_at(position)].push_back(position);
    std::puts(by_frequency(concordance).front().c_str());
    return 0;
}
