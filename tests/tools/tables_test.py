"""Tables of text, as people, spreadsheets and libraries save them."""
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_array_equal

from command import CommandTest

TABLE = [[1.5, -2, 3], [4, 1250.25, 6]]


class Tables(CommandTest):
    def arguments(self, text: str | bytes, name: str = "a.csv") -> list[str]:
        Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
        return [*self.kernel("a => 0"), "--output", "1", "--arg", name]

    def read(self, text: str | bytes, *options: str) -> Any:
        self.succeed(*self.arguments(text), "--writable", "a=held.npy", *options)
        return np.load("held.npy")

    def test_each_way_to_save_a_table_gives_the_same_numbers(self) -> None:
        clean = "1.5,-2,3\n4,1250.25,6\n"
        texts: list[str | bytes] = [
            *(clean.replace(",", separator) for separator in [",", ";", "\t", "|", " ", "  \t ", ", ", ",\t", " ; "]),
            *(clean.replace(",", separator).replace(".", ",") for separator in ";\t |"),
            *(clean.replace("\n", end) for end in ["\r\n", "\r", ",\n", "\n\n", " # note, 1\n", "\n,,\n"]),
            *(top + clean for top in ["a,b,c\n", "BMI,b,c\n", "[s],[m],[kg]\n", "# 1,2,3\n", "sep=,\n",
                                      "Run 3; day 2\n\nx1,x2,x3\n", "2024-01-05\n",
                                      'Title,,\n,,\n"a, b","c ""d""","e\nf"\n', '"Best" run\n']),
            *(("größe,b,c\n" + clean).encode(encoding) for encoding in ["utf-8-sig", "utf-16", "utf-32", "cp1252"]),
            clean.strip(), '"1,5","-2","3"\n"4","1250,25","6"', '1.5,-2,3\n4,"1,250.25",6', "1,5;-2;3\n4;1.250,25;6",
            "1,5;\u22122;+3\n4;1\u00a0250,25;6", "1.5D0 -2.0E+00 3.\n4 1'250.25 .6e1", ",1.5,-2,3\n,4,1250.25,6",
            ",a,b,c\n0,1.5,-2,3\n1,4,1250.25,6", ",0,1,2\n0,1.5,-2,3\n1,4,1250.25,6",
            '"","a","b","c"\n"1",1.5,-2,3\n"2",4,1250.25,6']
        for text in texts:
            with self.subTest(text):
                assert_array_equal(self.read(text), np.array(TABLE), strict=True)

    def test_what_savetxt_writes_is_read_with_every_digit(self) -> None:
        numbers = np.random.default_rng(1).normal(size=(4, 3))
        arrays: list[Any] = [numbers, numbers.astype(np.float32), numbers[:, 0]]
        for array in arrays:
            np.savetxt("saved.txt", array, header="x y z", footer="the end")
            assert_array_equal(self.read(Path("saved.txt").read_bytes()), array)

    def test_a_single_row_or_column_has_one_axis(self) -> None:
        for text in ["1,2,3", "1\n2\n3\n", "a,b,c\n1,2,3\n", "Sensor 1\n1\n\n2\n3\n", 'Title\n""\nx\n1\n2\n3']:
            assert_array_equal(self.read(text), np.array([1.0, 2, 3]), strict=True)

    def test_a_missing_cell_is_nan(self) -> None:
        for text in ["a,b,c\n1,,\n#N/A,4,\n", "1\t\tNA\nnan\t4\tnull\n"]:
            assert_array_equal(self.read(text), [[1, np.nan, np.nan], [np.nan, 4, np.nan]])
        assert_array_equal(self.read('a\n1\n""\n-inf\n'), [1, np.nan, -np.inf])

    def test_an_ambiguous_mark_is_refused_until_it_is_named(self) -> None:
        cases: list[tuple[str, Any, Any]] = [
            ("x\n1,5\n2,5\n", [[1, 5], [2, 5]], [1.5, 2.5]), ("1,0625\n2,5\n", [[1, 625], [2, 5]], [1.0625, 2.5]),
            ("1,250\t2\n", [1250, 2], [1.25, 2]), ("1.250;2\n", [1.25, 2], [1250, 2])]
        for text, point, comma in cases:
            with self.subTest(text):
                self.refuse(self.arguments(text), "--decimal")
                assert_array_equal(self.read(text, "--decimal", "point"), point)
                assert_array_equal(self.read(text, "--decimal", "comma"), comma)

    def test_commas_are_read_as_the_rest_of_the_table_shows(self) -> None:
        for text, numbers in [("1,2\n3,4\n", [[1, 2], [3, 4]]), ("a,b\n1,05\n3,4\n", [[1, 5], [3, 4]]),
                              ("x\n1,5\n2\n", [1.5, 2]), ("1,250;2\n", [1.25, 2]), ("1.250;0.5\n", [1.25, 0.5])]:
            self.assertEqual(self.read(text).tolist(), numbers)

    def test_spaces_that_group_thousands_split_no_number(self) -> None:
        for text, numbers in [("Wert\n1 234,5\n987,5\n", [1234.5, 987.5]), ("Wert (EUR)\n1 050\n2 345\n", [1050, 2345]),
                              ("a\tb\n1 234,5\t2 345,5\n", [1234.5, 2345.5]), ("a|b\n1 234,5|2\n", [1234.5, 2]),
                              ("t U\n1 234,5\n", [1, 234.5]), ("1 234\n2 345\n", [[1, 234], [2, 345]])]:
            with self.subTest(text):
                self.assertEqual(self.read(text).tolist(), numbers)
        for text in ["Wert\n1 234,5\n2 345,5\n", "Wert [kg]\n1 234\n2 345\n", "1 234,5\n2 345,5\n", "1 000\n2 500\n",
                     "Preis in Euro\n1 234,5\n", "1 234\t2 345\n", "a,b\n1 234,2 345\n"]:
            with self.subTest(text):
                self.refuse(self.arguments(text), "group thousands")

    def test_more_cells_than_names_are_refused_if_commas_could_be_within_numbers(self) -> None:
        for text in ["a,b\n1,5,2,5\n3,5,4,5\n", "a, b\n1,5,2\n3,5,4\n", "a,b\n1,234.5,2\n", "x\n1,234.5\n2,345.5\n",
                     "x\n1,234,567\n", "a,b\n\n1,5,2,5\n"]:
            with self.subTest(text):
                self.refuse(self.arguments(text), "within numbers")
        for title in ["Results", "Results, day 2"]:
            self.assertEqual(self.read(title + "\n1,5,2,5\n").tolist(), [1, 5, 2, 5])

    def test_headers_and_titles_may_have_numbers_in_them(self) -> None:
        for header in ["Канал1,Канал2,Канал3", "温度1,温度2,温度3", "25%,50%,75%", "x,400,500", "mean,5%,95%",
                       "400 nm,500 nm,600 nm", "Spectra\nx,400,500", "a,b,c\ns,m2,Hz"]:
            with self.subTest(header):
                self.assertEqual(self.read(header + "\n1,2,3\n4,5,6\n").tolist(), [[1, 2, 3], [4, 5, 6]])
        for title in ["Measurement 1", "Messung 2024-01-05", "Опыт 12"]:
            with self.subTest(title):
                self.assertEqual(self.read(title + "\n1 200\n3 400\n").tolist(), [[1, 200], [3, 400]])

    def test_a_first_row_of_data_is_not_taken_for_a_header(self) -> None:
        for text, line in [("a,b\n1 kg,2 kg\n1,2\n3,4\n", 2), ("a,b\n\n1 kg,\n1,2\n", 3), ("a b\n1 kg 2 kg\n1 2\n", 2),
                           ("a,b,c\nx,400,500\n1,2,3\n", 2), ("a b\noops 2\n3 4\n", 2), ("oops,2,3\n4,5,6\n", 1),
                           ("1,oops,3\n40,50,60\n", 1), ("5 €,6 €\n7,8\n", 1), ("oops 2 3\n4 5 6\n", 1),
                           ("a,b\nEUR 1,EUR 2\n3,4\n", 2)]:
            with self.subTest(text):
                self.refuse(self.arguments(text), f"line {line}, column")

    def test_a_fault_is_named_with_its_line(self) -> None:
        for text, mention in {
            "1,2,3\n\n4,5\n": "line 3 has 2 of 3", "1,2\n3\n": "line 2 has 1 of 2",
            "1,2x,3\n4,5,6\n": "line 1, column 2: '2x'",
            "1.5x\n2\n": "'1.5x'", "5%,6%\n7,8\n": "'5%'", "a,b\n1,2\n#DIV/0!,3\n": "line 3, column 1",
            "size,kind\n1.5,rose\n2.5,iris\n": "line 2, column 2: 'rose'", "1,2\nTotal,2\n": "'Total'",
            "x\n#DIV/0!\n2\n": "line 2", "x\nabout 1.5\n2\n": "line 2", "x\n\uff11\n2\n": "line 2",
            "1.5;2,5\n": "decimal mark", "only,a,header\n": "no row of numbers", "": "empty",
        }.items():
            with self.subTest(text):
                self.refuse(self.arguments(text), mention)

    def test_numpy_loads_what_is_written(self) -> None:
        numbers = np.random.default_rng(2).normal(size=(3, 2))
        np.save("a.npy", numbers)
        for name, separator in [("b.csv", ","), ("b.TSV", "\t")]:
            self.succeed(*self.kernel("a => a[this.thread.y][this.thread.x]"), "--arg", "a.npy", "-o", name)
            assert_array_equal(np.loadtxt(name, delimiter=separator), numbers)
        self.refuse([*self.kernel("() => 1"), "--output", "2x2x2", "-o", "b.csv"], "two axes")

    def test_a_writable_table_keeps_all_but_the_numbers_that_change(self) -> None:
        text = "\ufeffGrößen\r\n\r\na;b\r\n1,50;2 # first\r\n3;4,0\r\n"
        Path("a.txt").write_bytes(text.encode())
        self.compute("a => { a[0][1] = -0.25; }", "--output", "1", "--arg", "a.txt", "--writable", "a=./a.txt")
        self.assertEqual(Path("a.txt").read_bytes().decode(), text.replace(";2", ";-0,25"))
