"""Two small surveys as tables, one for each mode."""

MOBILE = "x,y,floor,room,AP1,AP2,AP3\n1,1,0,,-40,-70.5,\n5,1,0,=1+1,-70,?,-60\n9,9,1,,-80,-60,-50\n"
FIXED = "room,pi-a,pi-b\nkitchen,-45,\noffice,-78,-48\n"
SQUARE_M = [(0, 0), (2, 0), (2, 2), (0, 2)]
