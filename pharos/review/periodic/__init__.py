"""The periodic review: for each product, the pairs with cases that its last review did not see."""
