// Files of votes and of answers.

#include "trainer/reading.hpp"

namespace test {
namespace {

struct Polling : Reading {
  Polling() { files.features = write("x.csv", "a,b\n1,2\n2,3\n5,1\n4,4\n"); }

  /// Each as "row annotator label".
  Texts votes(const std::string& text) {
    files.annotations = write("votes", text);
    const trainer::Dataset read = data();
    Texts texts;
    const candor::Evidence evidence = read.labels.evidence();
    // NOLINTNEXTLINE(*-optional-access): it throws.
    for (const auto& [row, annotator, label] : evidence.annotations().value().votes()) {
      texts.push_back(std::to_string(row) + ' ' + read.labels.annotator_name(annotator) + ' ' +
                      read.schema.classes.name(label));
    }
    return texts;
  }

  void votes_refused(const std::string& text, std::string_view words) {
    files.annotations = write("votes", text);
    refused(words);
  }
};

TEST_CASE_METHOD(Polling, "votes are read in every usual form", "[trainer]") {
  const std::string text = GENERATE(
      "row,annotator,label\n0,ann,cat\n0,bo,dog\n1,bo,dog\n3,ann,cat\n",
      "Export\r\n\r\nLabel;Worker "
      "ID;Task;seconds\r\ncat;ann;3;1,5\r\ndog;bo;1;2\r\n\r\ndog;bo;0;2\r\ncat;ann;0;2\r\n",
      ",item,rater,answer\n0,0,ann,cat\n1,0,bo,dog\n2,1,bo,dog\n3,1,bo,dog\n4,2,bo,\n5,3.0,ann,"
      "cat\n",
      "ann,bo\ncat,dog\n,dog\n,\ncat,\n", "Votes\nbo,ann\ndog,cat\ndog,\n,\n,cat\n,\n",
      "id,source,category,task,worker,label\n3,web,x,0,ann,cat\n2,web,x,0,bo,dog\n1,web,x,1,bo,"
      "dog\n0,web,y,3,ann,cat\n",
      "row,ann,bo\n3,cat,\n0,cat,dog\n1,,dog\n", ",ann,bo\n0,cat,dog\n1,,dog\n3,cat,\n",
      "\"\",\"ann\",\"bo\"\n\"1\",cat,dog\n\"2\",NA,dog\n\"3\",NA,NA\n\"4\",cat,NA\n",
      "ann,bo\ncat,dog\nABSTAIN,dog\nABSTAIN,ABSTAIN\ncat,ABSTAIN\n",
      "0,ann,cat\n0,bo,dog\n1,bo,dog\n3,ann,cat\n3,ann,cat\n");
  CAPTURE(text);
  CHECK(votes(text) == Texts{"0 ann cat", "0 bo dog", "1 bo dog", "3 ann cat"});
  CHECK(given()[2].empty());
}

TEST_CASE_METHOD(Polling, "numbered annotators and rules are read", "[trainer]") {
  const std::string text =
      GENERATE(as<std::string>{}, "0,1\n0,1\n,1.0\n,\n0.0,\n", "0,1\n-1,1\n-1,-1\n0,-1\n",
               ",0,1\n0,0,1\n1,,1\n3,0,\n",
               npy("<f4", "4, 2", bytes_of<float>({0, 1, nan, 1, nan, nan, 0, nan})),
               npy("<i4", "5, 3", bytes_of<int>({0, 0, 0, 0, 1, 1, 1, 1, 1, 3, 0, 0, 3, 0, 0})));
  CAPTURE(text);
  CHECK(votes(text) == Texts{"0 0 0", "0 1 1", "1 1 1", "3 0 0"});
}

TEST_CASE_METHOD(Polling, "votes find their rows by the features' ids", "[trainer]") {
  files.features = write("x.csv", "id,a\nq,1\n7,2\n0,5\nz,4\n");
  CHECK(votes("task,worker,label\nz,007,cat\n0,7,dog\n") == Texts{"2 7 dog", "3 007 cat"});
  CHECK(votes("row,worker,label\n0,ann,cat\n1,bo,dog\n") == Texts{"0 ann cat", "1 bo dog"});
  votes_refused("task,worker,label\n1,ann,cat\n",
                "line 2, column 1 (task) is 1, but no row of the features has that id");
  files.rows = 2;
  CHECK(votes("row,worker,label\n0,ann,cat\n1,bo,dog\n3,bo,dog\n").size() == 2);
}

TEST_CASE_METHOD(Polling, "a class that never has the majority is a class", "[trainer]") {
  CHECK(votes("a,b,c\ncat,cat,dog\ncat,cat,cat\ncat,cat,dog\ncat,cat,cat\n").size() == 12);
  votes_refused("a,b\ncat,cat\ncat,\n,cat\ncat,cat\n", "has one class only");
}

TEST_CASE_METHOD(Polling, "an index is never taken for what it may not be", "[trainer]") {
  const std::string shuffled = ",ann,bo\n2,cat,dog\n0,,dog\n3,,\n1,cat,\n";
  votes_refused(shuffled, "column 1 has no name");
  files.features = write("x.csv", ",a\n2,1\n0,2\n3,5\n1,4\n");
  CHECK(votes(shuffled) == Texts{"0 ann cat", "0 bo dog", "1 bo dog", "3 ann cat"});
  files.features = write("x.csv", "a,task\n1,2\n2,0\n5,3\n4,1\n");
  CHECK(votes("task,worker,label\n2,ann,cat\n1,bo,dog\n") == Texts{"0 ann cat", "3 bo dog"});
  files.features = write("x.csv", "row,a\n1,1\n2,2\n3,5\n4,4\n");
  votes_refused("row,worker,label\n1,ann,cat\n2,bo,dog\n",
                "may count from 0, or mean the column row");
}

TEST_CASE_METHOD(Polling, "unclear votes are refused", "[trainer]") {
  votes_refused("row,annotator,label\n0,ann,cat\n4,bo,dog\n",
                "line 3, column 1 (row) is 4, but the features' rows are numbered from 0 to 3");
  votes_refused("row,annotator,label\n0,ann,cat\n1,,dog\n",
                "line 3, column 2 (annotator) is empty");
  votes_refused("row,annotator,label\n0,ann,cat\n1,dog\n2,ann,dog\n", "line 3 has 2 cells");
  votes_refused("row,annotator,label\n", "has no vote");
  votes_refused("row,\n0,,", "has no column of votes");
  votes_refused("image,worker,tag\n0,ann,cat\n1,bo,dog\n", "needs the header row,annotator,label");
  votes_refused("0,0,0\n1,1,1\n0,1,1\n", "has 3 rows of annotators");
  votes_refused("0,0,0\n1,1,1\n2,0,1\n3,1,0\n", "may number the rows");
  votes_refused("ann,bo\ncat,dog\n,dog\n",
                "has 2 rows of annotators' labels, but the features have 4");
  votes_refused("ann,bo,notes\ncat,dog,\ndog,cat,hard\n,cat,\ncat,,\n",
                "column 3 has no label in common");
  votes_refused("ann,ann\ncat,dog\n,dog\n,\ncat,\n", "names the annotator 'ann' twice");
  votes_refused("ann,bo\n-1,0\n0,1\n1,-1\n1,1\n", "--unlabelled=-1");
}

struct Answering : Reading {
  Answering() {
    files.features = write("x.csv", "a,b\n1,2\n2,3\n5,1\n4,4\n0,0\n");
    files.labels = write("y.csv", "label\ncat\n=dog\ncat|=dog\n?\nfox\n");
  }

  void answer(const Texts& texts) {
    files.verified.clear();
    for (const std::string& text : texts)
      files.verified.push_back(write("answers" + std::to_string(files.verified.size()), text));
  }

  void answers_refused(const Texts& texts, std::string_view words) {
    answer(texts);
    refused(words);
  }
};

TEST_CASE_METHOD(Answering, "answers are read as people save them", "[trainer]") {
  answer(GENERATE(Texts{"row,label\n1,cat\n2,cat\n3,=dog\n"},
                  Texts{"row,label,true_label\n1,fox,cat\n2,fox,cat\n3,,=dog\n"},
                  Texts{"3,'=dog\n1,cat\n", "row,label\n", "Row,Label\n2,cat\n1,cat\n"},
                  Texts{"row,given,suggested,score,answer\n3,,cat,0.0,'=dog\n0,cat,cat,0.1,\n1,'="
                        "dog,cat,0.9,cat\n2,'=dog|cat,cat,0.2,cat\n"},
                  Texts{"\xef\xbb\xbfMy "
                        "review;;;;\r\n;;;;\r\nrow;given;score;answer;why\r\n0;cat;0,125\r\n1;=dog;"
                        "0,125; Cat ;\"a;b\"\r\n2;cat|=dog;1;cat\r\n3;;0;=dog;;sure\r\n;;;;\r\n"},
                  Texts{",row,given,answer\n0,0,cat,NA\n1,1.0,=dog,cat\n2,2,=dog|cat,cat\n3,3,NA,="
                        "dog\n4,0,cat,?\n"}));
  CHECK(data().labels.verified == std::vector<candor::VerifiedRow>{{1, 1}, {2, 1}, {3, 0}});
}

TEST_CASE_METHOD(Answering, "an answer that does not fit is refused with its line", "[trainer]") {
  answers_refused({"row,label\n0,cat\n5,cat\n"},
                  "line 3, column 1 (row) is 5, but the features' rows");
  answers_refused({"row,label\n\n,cat\n"}, "line 3, column 1 (row) is empty");
  answers_refused({"row,label\n0,ok\n"},
                  "line 2, column 2 (label) is 'ok', but an answer must be blank or one of the "
                  "classes '=dog', 'cat'");
  answers_refused({"row,label\n0,cat|=dog\n"}, "line 2");
  answers_refused({"row,label\n0,cat\n", "row,label\n1,cat\n0,=dog\n"},
                  "line 3, column 2 (label) is '=dog', but row 0 has the answer 'cat' in " +
                      (path() / "answers0").string() + ", line 2");
  answers_refused({"row,given,answer\n1,cat,cat\n"},
                  "line 2, column 2 (given) is 'cat', but row 1 has the label '=dog' now");
  answers_refused({"row,given,answer\n3,cat,cat\n"}, "row 3 is unlabelled now");
  for (const char* text :
       {"row,given,suggested\n0,cat,cat\n", "row,given\n0,cat\n", "row,suggested\n0,cat\n"})
    answers_refused({text}, "needs the columns row and label");
  answers_refused({"row,answer,answer\n0,,cat\n"}, "two columns called answer");
  files.rows = 2;
  answers_refused({"row,label\n2,cat\n"}, "--rows leaves that row out");
}

}  // namespace
}  // namespace test
